#include "record/archive/code_owner.h"
#include "record/archive/function_names.h"
#include "support/support.h"

#include "base/array.h"

static void symbols_become_the_names_in_the_source(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"solve", "solve"},
        {"solve.constprop.0.isra.0", "solve"},
        {"solve._omp_fn.2", "solve"},
        {"write@@GLIBC_2.2.5", "write"},
        {"__ocean_MOD_advect", "ocean::advect"},
        {"__MOD_", "__MOD_"},
        {"_ZN9LAMMPS_NS9PairLJCut7computeEii.cold", "LAMMPS_NS::PairLJCut::compute"},
        {"_ZN4mesh6SolverIdE5relaxEd", "mesh::Solver<double>::relax"},
        {"_ZN4GridISt6vectorIS0_IdSaIdEESaIS2_EES4_EltERKS5_", "Grid<>::operator<"},
        {"_Znonsense", "_Znonsense"},
        {"", ""},
    };
    rks_arena arena = {0};
    for (size_t at = 0; at < RKS_COUNT(pairs); at++)
        assert_string_equal(rks_readable_name(pairs[at][0], &arena), pairs[at][1]);
    rks_arena_release(&arena);
}

static void libraries_are_told_from_the_users_code(void **state)
{
    (void)state;
    assert_int_equal(rks_owner_of_module("/lib64/libc-2.17.so"), RKS_CODE_SYSTEM);
    assert_int_equal(rks_owner_of_module("/lib/libm.so.6"), RKS_CODE_SYSTEM);
    assert_int_equal(rks_owner_of_module("[vdso]"), RKS_CODE_SYSTEM);
    assert_int_equal(rks_owner_of_module("/opt/libmpi_mpifh.so.40"), RKS_CODE_MPI);
    assert_int_equal(rks_owner_of_module("/opt/libgomp-a34b3233.so.1"), RKS_CODE_OPENMP);
    assert_int_equal(rks_owner_of_module("/opt/libmesh.so"), RKS_CODE_USER);
    assert_int_equal(rks_owner_of_module("/opt/libcfd.so"), RKS_CODE_USER);
    assert_int_equal(rks_owner_of_module("/home/libc.so.6/mpi_app"), RKS_CODE_USER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_become_the_names_in_the_source),
        cmocka_unit_test(libraries_are_told_from_the_users_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
