#include "formats/pv3d/describe.h"

void rks_pv3d_describe_levels(rks_report *report, const rks_pv3d_level *levels, size_t count,
                              uint64_t ticks_per_second)
{
    static const rks_column columns[] = {
        {"Level", RKS_UNIT_ID},      {"Quantum", RKS_UNIT_SECONDS}, {"Block", RKS_UNIT_SECONDS},
        {"Blocks", RKS_UNIT_COUNT},  {"Rows", RKS_UNIT_COUNT},      {"Long", RKS_UNIT_COUNT},
        {"Dropped", RKS_UNIT_COUNT}, {"Points", RKS_UNIT_COUNT},    {0}};
    rks_node *section = rks_report_section(report, "levels", "Levels of version 3");
    rks_node *table = rks_section_table(section, "", columns, count);
    rks_node *list = rks_put_list(rks_report_data(report), "levels");
    for (const rks_pv3d_level *level = levels; level < levels + count; level++) {
        double quantum = (double)level->quant / (double)ticks_per_second;
        double points = 0;
        for (uint32_t s = 1; s < level->section_count; s++)
            points += (double)level->sections[s].rows;
        const struct {
            const char *key;
            double value;
        } cells[] = {{"level", (double)level->number},
                     {"quantum_s", quantum},
                     {"block_s", quantum * (double)level->block_length},
                     {"blocks", (double)level->block_count},
                     {"rows", (double)level->sections[0].rows},
                     {"long_rows", (double)level->long_table.rows},
                     {"dropped", (double)level->dropped},
                     {"points", points}};
        rks_node *object = rks_put_object(list, NULL);
        for (size_t c = 0; c < RKS_COUNT(cells); c++) {
            rks_cell(table, cells[c].value);
            rks_put_number(object, cells[c].key, cells[c].value);
        }
    }
}
