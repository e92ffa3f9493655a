"""C declarations of Darshan's records, for callers that build them with cffi."""

from __future__ import annotations

from .. import _abi

_GENERIC = {
    "POSIX": "darshan_posix_file", "MPI-IO": "darshan_mpiio_file", "STDIO": "darshan_stdio_file",
    "H5F": "darshan_hdf5_file", "H5D": "darshan_hdf5_dataset",
    "PNETCDF_FILE": "darshan_pnetcdf_file", "PNETCDF_VAR": "darshan_pnetcdf_var",
    "BG/Q": "darshan_bgq_record", "DFS": "darshan_dfs_file", "DAOS": "darshan_daos_object"}
STRUCTS = {**_GENERIC, "LUSTRE": "darshan_lustre_record", "HEATMAP": "darshan_heatmap_record",
           "DXT_POSIX": "dxt_file_record", "DXT_MPIIO": "dxt_file_record"}

_UUIDS = "unsigned char pool_uuid[16], cont_uuid[16];"
_ENDINGS = {"DFS": _UUIDS, "DAOS": _UUIDS + " uint64_t oid_hi, oid_lo;"}

_PLAIN = """
typedef uint64_t darshan_record_id;
struct darshan_base_record { darshan_record_id id; int64_t rank; };
struct darshan_job {
    int64_t uid, start_time_sec, start_time_nsec, end_time_sec, end_time_nsec, nprocs, jobid;
    char metadata[1024];
};
struct darshan_lustre_component { int64_t counters[7]; char pool_name[16]; };
typedef struct segment_info { int64_t offset, length; double start_time, end_time; } segment_info;
"""


def declare(name: str, members: str) -> str:
    """A struct that starts with the id and rank."""
    return f"struct {name} {{ struct darshan_base_record base_rec; {members} }};\n"


def _generic_members(module: str) -> str:
    return ("uint64_t file_rec_id; " * (module in _abi.WITH_FILE_ID)
            + f"int64_t counters[{len(_abi.int_names(module))}]; "
            + f"double fcounters[{len(_abi.float_names(module))}]; " + _ENDINGS.get(module, ""))


def load_darshan_header(addins: str = "") -> str:
    return "".join([
        _PLAIN, *(declare(name, _generic_members(module)) for module, name in _GENERIC.items()),
        declare(STRUCTS["LUSTRE"], "int64_t num_comps, num_stripes; "
                "struct darshan_lustre_component *comps; int64_t *ost_ids;"),
        declare(STRUCTS["HEATMAP"],
                "double bin_width_seconds; int64_t nbins, *write_bins, *read_bins;"),
        declare(STRUCTS["DXT_POSIX"],
                "int64_t shared_record; char hostname[64]; int64_t write_count, read_count;"),
        addins])
