"""What PyDarshan calls experimental: methods that sum up and combine reports, and plots."""

METHODS = ("agg_ioops", "create_dxttimeline", "create_sankey", "create_time_summary",
           "create_timeline", "filter", "merge", "mod_agg_iohist", "name_records_summary",
           "print_module_records", "records_as_dict", "reduce", "summarize")
