/* The ROOTBALL_* environment variables, read once. settings.def lists them. A bad value or a
 * mistyped name earns a warning, and the default holds. */
#ifndef ROOTBALL_BASE_SETTINGS_H
#define ROOTBALL_BASE_SETTINGS_H

#include "base/report.h"

enum rbi_setting {
#define SETTING(name, type, fallback, choices, meaning) RBI_SETTING_##name,
#include "base/settings.def"
#undef SETTING
    RBI_SETTING_COUNT
};

enum rbi_setting_type { RBI_TYPE_TEXT, RBI_TYPE_NUMBER, RBI_TYPE_SIZE, RBI_TYPE_CHOICE };

struct rbi_setting_row {
    const char *name;
    enum rbi_setting_type type;
    const char *fallback, *choices, *meaning;
};

RBI_SHARED const struct rbi_setting_row *rbi_setting_row(enum rbi_setting setting);

/* Never NULL. */
RBI_SHARED const char *rbi_setting_text(enum rbi_setting setting);

/* A number, a size in bytes, or a choice's position from 0. */
RBI_SHARED uint64_t rbi_setting_number(enum rbi_setting setting);

/* What the environment has now, or NULL. It does not count as a first use. */
const char *rbi_setting_given(enum rbi_setting setting);

#endif
