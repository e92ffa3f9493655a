/* What regions mean, in the spellings of different tracers. */
#include "support/support.h"
#include "trace/defs.h"

#define CASE(name, paradigm, otf2_role, role)                                                      \
    {                                                                                              \
        name, OTF2_PARADIGM_##paradigm, OTF2_REGION_ROLE_##otf2_role, RKS_ROLE_##role              \
    }

static void knows_every_spelling(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        OTF2_Paradigm paradigm;
        OTF2_RegionRole otf2_role;
        rks_role role;
    } cases[] = {
        CASE("MPI_Wait", MPI, POINT2POINT, MPI_WAIT),
        CASE("mpi_wait_", USER, FUNCTION, MPI_WAIT),
        CASE("MPI_WAIT", USER, FUNCTION, MPI_WAIT),
        CASE("mpi_wait_f08_", USER, FUNCTION, MPI_WAIT),
        CASE("PMPI_Wait", SAMPLING, FUNCTION, MPI_WAIT),
        CASE("MPI_Wait() C", MPI, FUNCTION, MPI_WAIT),
        CASE("MPI_Send_c", MPI, FUNCTION, MPI_SEND),
        CASE("MPI_Send_init", MPI, POINT2POINT, MPI_REQUEST),
        CASE("MPI_Allreduce_init", MPI, FUNCTION, MPI_REQUEST),
        CASE("MPI_Alltoallv", MPI, COLL_ALL2ALL, MPI_SOME_TO_SOME),
        CASE("MPI_Initialized", MPI, FUNCTION, MPI_OTHER),
        CASE("MPI_File_write_at_all", USER, FUNCTION, MPI_FILE_COLLECTIVE),
        CASE("MPI_File_write_at", USER, FUNCTION, MPI_FILE),
        CASE("compile_mesh", MPI, FUNCTION, WORK),
        CASE("mpi_setup", MPI, FUNCTION, WORK),
        CASE("mpi_isetup", COMPILER, FUNCTION, WORK),
        CASE("OpenMP barrier", USER, FUNCTION, OMP_BARRIER),
        CASE("!$omp critical @a.c:3", OPENMP, CRITICAL, OMP_CRITICAL),
        CASE("!$omp critical sblock @a.c:3", UNKNOWN, UNKNOWN, OMP_LOCKED_WORK),
        CASE("!$omp taskwait @a.c:3", UNKNOWN, UNKNOWN, OMP_TASK_WAIT),
        CASE("omp_set_lock", OPENMP, WRAPPER, OMP_LOCK),
        CASE("pthread_mutex_lock", USER, FUNCTION, THREAD_LOCK),
        CASE("write", USER, FUNCTION, IO),
        CASE("write", COMPILER, FUNCTION, WORK),
        CASE("write_checkpoint", USER, FUNCTION, WORK),
        CASE("shmem_barrier_all", SHMEM, BARRIER, SHMEM_BARRIER),
        CASE("TRACE BUFFER FLUSH", MEASUREMENT_SYSTEM, ARTIFICIAL, TRACER),
        CASE("./a.out", MEASUREMENT_SYSTEM, ARTIFICIAL, PROGRAM),
        CASE("", UNKNOWN, UNKNOWN, WORK),
    };
    for (size_t i = 0; i < RKS_COUNT(cases); i++) {
        rks_region region = {
            .name = cases[i].name, .paradigm = cases[i].paradigm, .otf2_role = cases[i].otf2_role};
        rks_region_classify(&region);
        if (region.role != cases[i].role)
            fail_msg("%s is %s", cases[i].name, rks_roles[region.role].key);
        assert_int_equal(region.paradigm == OTF2_PARADIGM_MPI, rks_region_has(&region, RKS_IS_MPI));
    }
}

static bool is_nonblocking(const char *name)
{
    rks_region region = {.name = name};
    rks_region_classify(&region);
    return region.is_nonblocking;
}

static void tells_nonblocking_collectives(void **state)
{
    (void)state;
    assert_int_equal(rks_role_of_name("MPI_Iallreduce"), RKS_ROLE_MPI_ALL_TO_ALL);
    assert_true(is_nonblocking("MPI_Iallreduce"));
    assert_true(is_nonblocking("MPI_File_iwrite_at_all"));
    assert_true(is_nonblocking("MPI_File_read_all_begin"));
    assert_false(is_nonblocking("MPI_Allreduce"));
    assert_false(is_nonblocking("MPI_Intercomm_create"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(knows_every_spelling),
        cmocka_unit_test(tells_nonblocking_collectives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
