/* The map: open addressing, at most half full. */
#include "base/hash.h"

static struct rbi_map_item *probe(const struct rbi_map *map, uintptr_t first, uintptr_t second)
{
    for (size_t at = rbi_mix(first, second);; at++) {
        struct rbi_map_item *item = &map->items[at & (map->capacity - 1)];
        if (!item->key[0] || (item->key[0] == first && item->key[1] == second))
            return item;
    }
}

static bool enlarge(struct rbi_map *map)
{
    struct rbi_map larger = {NULL, map->count, RBI_MAX(16, 2 * map->capacity)};
    larger.items = rbi_alloc_zeroed(larger.capacity * sizeof *larger.items);
    if (!larger.items)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->items[i].key[0])
            *probe(&larger, map->items[i].key[0], map->items[i].key[1]) = map->items[i];
    RBI_RELEASE(*map);
    *map = larger;
    return true;
}

uintptr_t *rbi_map_put(struct rbi_map *map, uintptr_t first, uintptr_t second)
{
    if (2 * map->count >= map->capacity && !enlarge(map))
        return NULL;
    struct rbi_map_item *item = probe(map, first, second);
    map->count += !item->key[0];
    item->key[0] = first;
    item->key[1] = second;
    return item->value;
}

const uintptr_t *rbi_map_get(const struct rbi_map *map, uintptr_t first, uintptr_t second)
{
    const struct rbi_map_item *item = map->count ? probe(map, first, second) : NULL;
    return item && item->key[0] ? item->value : NULL;
}
