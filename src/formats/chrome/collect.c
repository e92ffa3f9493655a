/* Scans the files, several at once, and turns each event into records. */
#include "base/cursor.h"
#include "base/parallel.h"
#include "formats/chrome/collector.h"
#include <inttypes.h>
#include <stdio.h>

typedef rks_chrome_collector collector;

static const int64_t latest_time = ((int64_t)1 << 62) - 1;
static const char step_name[] = "ProfilerStep";

static const struct text_detail {
    rks_chrome_key key;
    rks_chrome_detail detail;
} text_details[] = {
    {RKS_ARG_SHAPES, RKS_DETAIL_SHAPES},   {RKS_ARG_TYPES, RKS_DETAIL_TYPES},
    {RKS_ARG_GRID, RKS_DETAIL_GRID},       {RKS_ARG_BLOCK, RKS_DETAIL_BLOCK},
    {RKS_ARG_HLO_OP, RKS_DETAIL_OPERATOR},
};

static bool get_integer(const rks_chrome_event *event, rks_chrome_key key, uint64_t *bits)
{
    return rks_chrome_has(event, key) && rks_json_integer(event->values[key], bits);
}

static rks_json_value plain(const char *text)
{
    return (rks_json_value){text, (uint32_t)strlen(text), RKS_JSON_PLAIN};
}

static rks_chrome_track track_of(rks_chrome_class class, rks_chrome_mark mark)
{
    switch (class) {
    case RKS_CLASS_PYTHON: return RKS_TRACK_PYTHON;
    case RKS_CLASS_OVERHEAD: return RKS_TRACK_PROFILER;
    case RKS_CLASS_KERNEL:
    case RKS_CLASS_COPY: return RKS_TRACK_STREAM;
    case RKS_CLASS_GPU_ANNOTATION: return RKS_TRACK_GPU_ANNOTATIONS;
    case RKS_CLASS_GPU_SYNC: return RKS_TRACK_GPU_SYNC;
    default: return mark == RKS_MARK_GLOO ? RKS_TRACK_GLOO : RKS_TRACK_CALLS;
    }
}

/* Starts a span at the event's time. False, with the event counted, if it has none. */
static bool start_span(collector *c, const rks_chrome_event *event, rks_chrome_span *span)
{
    span->name = span->present = span->mark = 0;
    bool has_time = rks_json_nanoseconds(rks_chrome_get(event, RKS_KEY_TIME), &span->begin);
    c->file->counts.dropped += !has_time;
    span->end = has_time ? span->begin : 0;
    return has_time;
}

static rks_status place_span(collector *c, const rks_chrome_event *event, rks_chrome_track track,
                             rks_chrome_span *span, rks_error *err)
{
    rks_chrome_file *file = c->file;
    RKS_TRY(rks_chrome_find_row(c, event, track, &span->row, err));
    file->rows.items[span->row].spans++;
    file->first = RKS_MIN(file->first, span->begin);
    file->last = RKS_MAX(file->last, span->end);
    return RKS_OK;
}

/* All steps are one region, with their number as an attribute, so that they can be compared. */
static bool take_step(const rks_chrome_event *event, rks_json_value *name, rks_chrome_span *span)
{
    const uint32_t length = sizeof step_name - 1;
    uint64_t number;
    if (name->length > length && name->text[length] == '#' &&
        memcmp(name->text, step_name, length) == 0 &&
        rks_json_integer((rks_json_value){name->text + length + 1, name->length - length - 1},
                         &number))
        name->length = length;
    else if (!get_integer(event, RKS_ARG_STEP, &number))
        return false;
    rks_chrome_set(span, RKS_DETAIL_STEP, number);
    return number < RKS_NONE && span->class != RKS_CLASS_GPU_ANNOTATION;
}

static rks_status take_details(collector *c, const rks_chrome_event *event, rks_chrome_span *span,
                               rks_error *err)
{
    uint64_t number;
    if (get_integer(event, RKS_ARG_BYTES, &number)) rks_chrome_set(span, RKS_DETAIL_BYTES, number);
    if (get_integer(event, RKS_ARG_RESULT, &number))
        rks_chrome_set(span, RKS_DETAIL_RESULT, number);
    uint32_t text;
    for (size_t at = 0; at < RKS_COUNT(text_details); at++) {
        if (!rks_chrome_has(event, text_details[at].key)) continue;
        RKS_TRY(rks_chrome_find_text(c, event->values[text_details[at].key], &text, err));
        if (text != RKS_NONE) rks_chrome_set(span, text_details[at].detail, text);
    }
    if (rks_chrome_has(event, RKS_ARG_FILE_HASH)) {
        text = rks_map_get(&c->file_of_hash, rks_chrome_hash(event->values[RKS_ARG_FILE_HASH], 0));
        if (text != RKS_NONE) rks_chrome_set(span, RKS_DETAIL_FILE, text);
    }
    return RKS_OK;
}

/* Gives a span, whose times and class are set, its name and details. */
static rks_status name_span(collector *c, const rks_chrome_event *event, rks_chrome_span *span,
                            rks_chrome_known_name *known, rks_error *err)
{
    rks_json_value name = rks_chrome_get(event, RKS_KEY_NAME);
    bool is_step = take_step(event, &name, span);
    const rks_chrome_known_name *found;
    RKS_TRY(
        rks_chrome_find_name(c, span->class, name.length ? name : plain("(unnamed)"), &found, err));
    *known = *found;
    span->name = known->name;
    span->mark = is_step ? RKS_MARK_STEP : (rks_chrome_mark)known->mark;
    return take_details(c, event, span, err);
}

static rks_status put_mark(collector *c, const rks_chrome_event *event, const rks_chrome_span *span,
                           uint8_t op, rks_error *err)
{
    rks_chrome_operation mark = {.begin = span->begin,
                                 .end = span->end,
                                 .issued = span->begin,
                                 .row = span->row,
                                 .issuing_row = RKS_NONE,
                                 .file = c->sink.file,
                                 .name = span->name,
                                 .group = RKS_NONE,
                                 .mark = (uint8_t)span->mark,
                                 .op = op};
    if (span->mark == RKS_MARK_STEP) {
        mark.step = (int64_t)span->details[RKS_DETAIL_STEP];
        c->file->rows.items[span->row].has_steps = true;
        c->file->counts.steps++;
    }
    c->file->rows.items[span->row].issues |= span->mark == RKS_MARK_ENQUEUE;
    rks_chrome_read_mark(event, &mark);
    RKS_TRY(rks_chrome_find_text(c, rks_chrome_get(event, RKS_ARG_GROUP), &mark.group_name, err));
    RKS_TRY(rks_chrome_find_text(c, rks_chrome_get(event, RKS_ARG_GROUP_RANKS), &mark.group_ranks,
                                 err));
    uint64_t correlation;
    if (span->mark == RKS_MARK_NCCL_KERNEL && get_integer(event, RKS_ARG_CORRELATION, &correlation))
        rks_chrome_put_mark(&c->sink, RKS_PAIR_LAUNCH, correlation, RKS_LAUNCH_MARK, &mark);
    else
        rks_chrome_put_mark(&c->sink, RKS_PAIR_MARK, mark.row, rks_chrome_time_key(mark.begin),
                            &mark);
    return RKS_OK;
}

/* Work on a GPU waits among the pairs for its launch. */
static void put_complete(collector *c, const rks_chrome_event *event, rks_chrome_span *span,
                         bool launches_kernel)
{
    bool is_work = span->class == RKS_CLASS_KERNEL || span->class == RKS_CLASS_COPY;
    uint64_t correlation;
    bool is_linked = (is_work || span->class == RKS_CLASS_RUNTIME) &&
                     get_integer(event, RKS_ARG_CORRELATION, &correlation);
    c->file->counts.gpu_operations += is_work;
    c->file->counts.without_launch += is_work && !is_linked;
    c->file->counts.python_frames += span->class == RKS_CLASS_PYTHON;
    if (!is_work || !is_linked) rks_chrome_put_span(&c->sink, span);
    if (!is_linked) return;
    if (!is_work) {
        span->present = 0;
        if (launches_kernel) rks_chrome_set(span, RKS_DETAIL_VALUE, 1);
    }
    rks_chrome_put_pair(&c->sink, RKS_PAIR_LAUNCH, correlation,
                        is_work ? RKS_LAUNCH_WORK : RKS_LAUNCH_CALL, span);
}

static rks_status take_complete(collector *c, const rks_chrome_event *event, rks_error *err)
{
    rks_chrome_span span;
    span.class = rks_chrome_class_of(rks_chrome_get(event, RKS_KEY_CATEGORY));
    if (span.class == RKS_CLASS_WINDOW || !start_span(c, event, &span)) return RKS_OK;
    int64_t length = 0;
    /* CUPTI gives the time 0 to work whose record it could not complete. */
    if ((rks_chrome_has(event, RKS_KEY_DURATION) &&
         !rks_json_nanoseconds(event->values[RKS_KEY_DURATION], &length)) ||
        length < 0 || span.begin + length > latest_time ||
        (span.begin == 0 && rks_chrome_is_on_gpu(track_of(span.class, RKS_MARK_NONE)))) {
        c->file->counts.dropped++;
        return RKS_OK;
    }
    span.end += length;
    rks_chrome_known_name known;
    RKS_TRY(name_span(c, event, &span, &known, err));
    RKS_TRY(place_span(c, event, track_of(span.class, span.mark), &span, err));
    if (span.mark) RKS_TRY(put_mark(c, event, &span, known.op, err));
    put_complete(c, event, &span, known.launches_kernel);
    return RKS_OK;
}

/* An end is kept as a span without a name. */
static rks_status take_begin_or_end(collector *c, const rks_chrome_event *event, char phase,
                                    rks_error *err)
{
    rks_json_value category = rks_chrome_get(event, RKS_KEY_CATEGORY);
    rks_chrome_span span = {.class = rks_chrome_class_of(category)};
    if (!start_span(c, event, &span)) return RKS_OK;
    if (span.class != RKS_CLASS_IO) span.class = RKS_CLASS_PLAIN;
    span.name = RKS_NONE;
    rks_chrome_known_name known;
    if (phase == 'B' || phase == 'b') RKS_TRY(name_span(c, event, &span, &known, err));
    bool is_async = phase == 'b' || phase == 'e';
    RKS_TRY(place_span(c, event, is_async ? RKS_TRACK_ASYNC : RKS_TRACK_CALLS, &span, err));
    c->file->counts.steps += span.mark == RKS_MARK_STEP;
    uint64_t shared =
        is_async ? rks_chrome_hash(rks_chrome_get(event, RKS_KEY_ID), rks_chrome_hash(category, 0))
                 : span.row;
    rks_chrome_put_pair(&c->sink, RKS_PAIR_NESTED, shared, rks_chrome_time_key(span.begin), &span);
    return RKS_OK;
}

static rks_status put_sample(collector *c, const rks_chrome_event *event, rks_json_value name,
                             rks_chrome_span *sample, rks_error *err)
{
    const rks_chrome_known_name *known;
    RKS_TRY(rks_chrome_find_name(c, sample->class, name, &known, err));
    sample->name = known->name;
    RKS_TRY(place_span(c, event, RKS_TRACK_COUNTERS, sample, err));
    rks_chrome_put_span(&c->sink, sample);
    return RKS_OK;
}

static rks_status take_memory(collector *c, const rks_chrome_event *event, rks_error *err)
{
    rks_chrome_span sample;
    uint64_t type = 0, device = 0, bytes;
    if (!start_span(c, event, &sample)) return RKS_OK;
    bool has_total = get_integer(event, RKS_ARG_ALLOCATED, &bytes);
    if (!has_total && !get_integer(event, RKS_ARG_MEMORY_CHANGE, &bytes)) return RKS_OK;
    sample.class = has_total ? RKS_CLASS_MEMORY : RKS_CLASS_MEMORY_CHANGE;
    rks_chrome_set(&sample, RKS_DETAIL_VALUE, bytes);
    if (has_total)
        rks_chrome_set(&sample, RKS_DETAIL_SECOND_VALUE,
                       get_integer(event, RKS_ARG_RESERVED, &bytes) ? bytes : 0);
    /* The name is the device's number, which the definitions spell out. */
    bool on_gpu = get_integer(event, RKS_ARG_DEVICE_TYPE, &type) && type &&
                  get_integer(event, RKS_ARG_DEVICE, &device);
    return put_sample(c, event, on_gpu ? event->values[RKS_ARG_DEVICE] : plain(""), &sample, err);
}

static rks_status take_instant(collector *c, const rks_chrome_event *event, rks_error *err)
{
    rks_json_value name = rks_chrome_get(event, RKS_KEY_NAME);
    if (rks_json_is(name, "[memory]")) return take_memory(c, event, err);
    /* The profiler marks the ends of its recording on rows of their own. */
    if (rks_json_is(name, "Record Window End") ||
        rks_json_is(rks_chrome_get(event, RKS_KEY_PID), "Traces"))
        return RKS_OK;
    return take_complete(c, event, err);
}

static rks_status take_counters(collector *c, const rks_chrome_event *event, rks_error *err)
{
    enum { MOST_PART = 200 };
    rks_chrome_span sample = {.class = RKS_CLASS_COUNTER};
    if (!start_span(c, event, &sample)) return RKS_OK;
    rks_json_value name = rks_chrome_get(event, RKS_KEY_NAME);
    rks_json_value id = rks_chrome_get(event, RKS_KEY_ID);
    rks_json_value args = rks_chrome_get(event, RKS_KEY_ARGS);
    rks_json_value key, value;
    while (rks_json_next_element(&args, &key, &value)) {
        double number;
        if (!rks_json_double(value, &number)) continue;
        if (rks_json_is(key, "value")) key.length = 0;
        char text[3 * MOST_PART + 8];
        snprintf(text, sizeof text, "%.*s%s%.*s%s%.*s", (int)RKS_MIN(name.length, MOST_PART),
                 name.text, id.length ? " " : "", (int)RKS_MIN(id.length, MOST_PART), id.text,
                 key.length ? " " : "", (int)RKS_MIN(key.length, MOST_PART), key.text);
        rks_chrome_set(&sample, RKS_DETAIL_VALUE, rks_bits_of_double(number));
        rks_json_value whole = {text, (uint32_t)strlen(text), RKS_JSON_ENCODED};
        RKS_TRY(put_sample(c, event, whole, &sample, err));
    }
    return RKS_OK;
}

/* Launches are linked by their correlation, so the only flows that count are the messages of our
 * own export. */
static rks_status take_flow(collector *c, const rks_chrome_event *event, char phase, rks_error *err)
{
    if (!rks_json_is(rks_chrome_get(event, RKS_KEY_CATEGORY), "MPI")) return RKS_OK;
    rks_chrome_span end = {.class = phase == 's' ? RKS_CLASS_SEND : RKS_CLASS_RECEIVE};
    if (!start_span(c, event, &end)) return RKS_OK;
    uint64_t number;
    rks_chrome_set(&end, RKS_DETAIL_TAG, get_integer(event, RKS_ARG_TAG, &number) ? number : 0);
    rks_chrome_set(&end, RKS_DETAIL_BYTES, get_integer(event, RKS_ARG_BYTES, &number) ? number : 0);
    RKS_TRY(place_span(c, event, RKS_TRACK_CALLS, &end, err));
    rks_chrome_put_pair(&c->sink, RKS_PAIR_FLOW,
                        rks_chrome_hash(rks_chrome_get(event, RKS_KEY_ID), 0), phase == 'f', &end);
    return RKS_OK;
}

static rks_status take_event(void *user, const rks_chrome_event *event, rks_error *err)
{
    collector *c = user;
    rks_json_value phase = rks_chrome_get(event, RKS_KEY_PHASE);
    switch (phase.length == 1 ? *phase.text : 0) {
    case 'X': return take_complete(c, event, err);
    case 'B':
    case 'E':
    case 'b':
    case 'e': return take_begin_or_end(c, event, *phase.text, err);
    case 'i':
    case 'I': return take_instant(c, event, err);
    case 'C': return take_counters(c, event, err);
    case 's':
    case 'f': return take_flow(c, event, *phase.text, err);
    case 'M': return rks_chrome_take_metadata(c, event, err);
    default: return RKS_OK;
    }
}

static rks_status take_member(void *user, const char *key, rks_json_value value, rks_error *err)
{
    return rks_chrome_read_member(((collector *)user)->file, key, value, err);
}

static rks_status collect_file(void *job, size_t task, unsigned worker, rks_error *err)
{
    static const rks_chrome_visitor visitor = {take_event, take_member, rks_chrome_members};
    rks_chrome_run *run = job;
    rks_chrome_file *file = &run->files[task];
    collector c = {.sink = {run, worker, (uint32_t)task}, .file = file};
    file->rank = RKS_NONE;
    file->first = INT64_MAX;
    file->last = INT64_MIN;
    rks_status status = rks_chrome_scan(run->ctx, file->path, &visitor, &c, &file->outcome, err);
    file->counts.events = file->outcome.events;
    file->counts.repaired = file->outcome.repaired;
    file->counts.skipped = file->outcome.skipped;
    rks_chrome_collector_release(&c);
    return status;
}

rks_status rks_chrome_collect(rks_chrome_run *run, rks_error *err)
{
    uint64_t memory = rks_budget_share(run->ctx, RKS_USE_INPUT_SORT);
    uint32_t files = (uint32_t)run->file_count;
    RKS_TRY(rks_shuffle_open(run->alone, files, memory / 3, &run->pairs, err));
    RKS_TRY(rks_shuffle_open(run->alone, files * RKS_CHROME_BUCKETS_PER_FILE, memory - memory / 3,
                             &run->spans, err));
    return rks_parallel(run->ctx, rks_workers(run->alone), files, collect_file, run, err);
}
