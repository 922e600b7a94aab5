/* The number that libgomp compares with its plugins' own. It exports no such number, so its age
 * is told from what it does export. */
#ifndef ROOTBALL_PLUGIN_ABI_H
#define ROOTBALL_PLUGIN_ABI_H

#include "device/devices.h"

static inline unsigned rbi_libgomp_abi(void)
{
    if (rbi_openacc_symbol("GOMP_add_alloc"))
        return 3; /* from libgomp 14 */
    return rbi_openacc_symbol("GOMP_PLUGIN_target_rev") ? 2 : 1;
}

#endif
