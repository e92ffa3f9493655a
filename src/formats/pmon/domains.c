#include "formats/pmon/domains.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/pmon/json.h"
#include "formats/pmon/labels.h"
#include <stdlib.h>
#include <string.h>

enum { LARGEST_MAP_FILE = 64 << 20 };

static rks_status add(rks_pmon_domains *domains, const char *algorithm, const char *domain,
                      rks_error *err)
{
    if (!rks_array_reserve(&domains->by_algorithm, 1)) return rks_fail_memory(err);
    if (domain) {
        uint32_t text = rks_names_add(&domains->texts, domain, strlen(domain));
        if (text == RKS_NONE) return rks_fail_memory(err);
        domain = domains->texts.texts.items[text];
    }
    uint32_t index = rks_names_add(&domains->algorithms, algorithm, strlen(algorithm));
    if (index == RKS_NONE) return rks_fail_memory(err);
    if (index == domains->by_algorithm.count)
        domains->by_algorithm.items[domains->by_algorithm.count++] = domain;
    return RKS_OK;
}

static rks_status add_members(rks_pmon_domains *domains, const char *path, json_object *map,
                              rks_error *err)
{
    json_object_iter member;
    json_object_object_foreachC(map, member)
    {
        if (member.val && !json_object_is_type(member.val, json_type_string))
            return rks_fail(err, RKS_ERR_FORMAT,
                            "%s: the domain of '%s' is not text; write {\"Algorithm\": \"domain\"}",
                            path, member.key);
        RKS_TRY(add(domains, member.key, json_object_get_string(member.val), err));
    }
    return RKS_OK;
}

static rks_status read_json(rks_pmon_domains *domains, const char *path, const char *text,
                            rks_error *err)
{
    json_object *map = NULL;
    RKS_TRY(rks_pmon_parse_json(path, text, strlen(text), &map, err));
    rks_status status = add_members(domains, path, map, err);
    json_object_put(map);
    return status;
}

#define SEPARATORS " \t,;=:\"'"

static void trim_end(char *text, size_t length)
{
    while (length && strchr(SEPARATORS, text[length - 1]))
        length--;
    text[length] = '\0';
}

/* Splits "ALGORITHM DOMAIN" from the right, as a name may hold separators. NULL if it cannot. */
static char *split_off_domain(char *line)
{
    size_t length = strlen(line);
    bool quoted = length > 1 && line[length - 1] == '"';
    trim_end(line, length);
    /* In a table's row the domain may hold spaces. */
    const char *separators = quoted ? "\"" : strpbrk(line, "\t,;=") ? "\t,;=" : " ";
    char *domain = line + strlen(line);
    while (domain > line && !strchr(separators, domain[-1]))
        domain--;
    if (domain == line) return NULL;
    trim_end(line, (size_t)(domain - line));
    return line[0] ? domain + strspn(domain, SEPARATORS) : NULL;
}

static rks_status read_lines(rks_pmon_domains *domains, const char *path, char *text,
                             rks_error *err)
{
    size_t number = 0;
    for (char *line; (line = rks_text_line(&text, &number));) {
        if (line[0] == '#' || !line[strspn(line, SEPARATORS)]) continue;
        line += strspn(line, "\"'");
        const char *domain = split_off_domain(line);
        if (!domain)
            return rks_fail(err, RKS_ERR_FORMAT,
                            "%s: line %zu: expected an algorithm and then its domain", path,
                            number);
        uint32_t known = rks_names_find(&domains->algorithms, line, strlen(line));
        if (known != RKS_NONE && strcmp(domains->by_algorithm.items[known], domain) != 0)
            return rks_fail(err, RKS_ERR_FORMAT, "%s: line %zu: '%s' is already in domain '%s'",
                            path, number, line, domains->by_algorithm.items[known]);
        RKS_TRY(add(domains, line, domain, err));
    }
    return RKS_OK;
}

rks_status rks_pmon_domains_from_option(rks_pmon_domains *domains, const rks_context *ctx,
                                        rks_error *err)
{
    const char *path = rks_setting(ctx, "domains");
    if (!path) return RKS_OK;
    char *text = NULL;
    size_t size = 0;
    RKS_TRY(rks_file_load(path, LARGEST_MAP_FILE, &text, &size, err));
    const char *first = text + strspn(text, "\xEF\xBB\xBF \t\r\n");
    rks_status status;
    if (strlen(text) != size)
        status = rks_fail(err, RKS_ERR_FORMAT, "%s is not UTF-8 text; save it as that", path);
    else if (*first == '{')
        status = read_json(domains, path, first, err);
    else
        status = read_lines(domains, path, text, err);
    domains->from_option = domains->by_algorithm.count;
    free(text);
    return status;
}

rks_status rks_pmon_domains_from_entry(void *domains, const rks_pmon_entry *entry, rks_error *err)
{
    const rks_pickle *map = entry->value;
    if (strcmp(entry->key, "domains_a2d") != 0 || map->type != RKS_PICKLE_DICT) return RKS_OK;
    for (size_t i = 0; i < map->count; i += 2) {
        const char *algorithm = map->items[i]->text;
        const char *domain = map->items[i + 1]->text;
        if (algorithm && domain) RKS_TRY(add(domains, algorithm, domain, err));
    }
    return RKS_OK;
}

void rks_pmon_domains_release(rks_pmon_domains *domains)
{
    rks_names_release(&domains->algorithms);
    rks_names_release(&domains->texts);
    free((void *)domains->by_algorithm.items);
}

const char *rks_pmon_domain_of(const rks_pmon_domains *domains, const char *kind, const char *name)
{
    static const char *const framework[] = {RKS_PMON_SLICE, "AthMasterSeq", "AthAlgSeq",
                                            "AthOutSeq", "AthRegSeq"};
    if (strcmp(kind, RKS_PMON_COMPONENT) != 0) return kind;
    for (size_t i = 0; i < RKS_COUNT(framework); i++)
        if (strcmp(name, framework[i]) == 0) return RKS_PMON_ADMIN;
    uint32_t index = rks_names_find(&domains->algorithms, name, strlen(name));
    return index == RKS_NONE ? NULL : domains->by_algorithm.items[index];
}
