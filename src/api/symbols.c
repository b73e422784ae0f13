// SPDX-License-Identifier: GPL-2.0-only

/* Rust cannot export a symbol. exports.rs defines these. */

#include <linux/export.h>

#include "../../include/gharial.h"

EXPORT_SYMBOL_GPL(gharial_num_counters);
EXPORT_SYMBOL_GPL(gharial_find_event);
EXPORT_SYMBOL_GPL(gharial_claim);
EXPORT_SYMBOL_GPL(gharial_release);
EXPORT_SYMBOL_GPL(gharial_run);
EXPORT_SYMBOL_GPL(gharial_run_here);
EXPORT_SYMBOL_GPL(gharial_configure);
EXPORT_SYMBOL_GPL(gharial_start);
EXPORT_SYMBOL_GPL(gharial_stop);
EXPORT_SYMBOL_GPL(gharial_set_count);
EXPORT_SYMBOL_GPL(gharial_get_count);
EXPORT_SYMBOL_GPL(gharial_increment);
EXPORT_SYMBOL_GPL(gharial_get_enabled);
EXPORT_SYMBOL_GPL(gharial_enable_interrupt);
EXPORT_SYMBOL_GPL(gharial_disable_interrupt);
EXPORT_SYMBOL_GPL(gharial_get_overflow);
EXPORT_SYMBOL_GPL(gharial_clear_overflow);
EXPORT_SYMBOL_GPL(gharial_set_callback);
EXPORT_SYMBOL_GPL(gharial_reset_all);
EXPORT_SYMBOL_GPL(gharial_enable_all);
EXPORT_SYMBOL_GPL(gharial_disable_all);
EXPORT_SYMBOL_GPL(gharial_stopwatch_start);
EXPORT_SYMBOL_GPL(gharial_stopwatch_read);
