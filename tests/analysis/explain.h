/* Reports on paper traces. */
#ifndef RKS_TESTS_EXPLAIN_H
#define RKS_TESTS_EXPLAIN_H

#include "support/paper.h"
#include "support/support.h"
#include "trace/events.h"

/* Releases `p`. The options are those of test_context(); "align-clocks" is applied. */
json_object *explain(paper *p, const char *options);

double number_at(json_object *json, const char *pointer);
const char *text_at(json_object *json, const char *pointer);
/* The item of a list whose `key` is `text`, or NULL. */
json_object *item_with(json_object *json, const char *list, const char *key, const char *text);

#define assert_number(json, pointer, value) assert_near(number_at(json, pointer), value, 1e-6)
#define assert_ticks(json, pointer, ticks)                                                         \
    assert_near(number_at(json, pointer) * PAPER_TICKS_PER_SECOND, ticks, 1e-6)

#endif
