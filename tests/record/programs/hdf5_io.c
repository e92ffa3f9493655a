/* Known HDF5 calls. Built against a parallel HDF5, each rank also writes its row of a shared file.
 */
#include "must.h"

#include <hdf5.h>

enum { ROWS = 8, COLUMNS = 100 };

static double values[ROWS * COLUMNS];

static void write_selection(hid_t dataset, hid_t space, hid_t transfer)
{
    hid_t memory = H5Screate_simple(1, &(hsize_t){(hsize_t)H5Sget_select_npoints(space)}, NULL);
    MUST(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, memory, space, transfer, values) >= 0);
    H5Sclose(memory);
}

static void select_block(hid_t space, H5S_seloper_t how, hsize_t row, hsize_t rows, hsize_t columns)
{
    MUST(H5Sselect_hyperslab(space, how, (hsize_t[]){row, 0}, NULL, (hsize_t[]){rows, columns},
                             NULL) >= 0);
}

static void use_own_file(const char *path)
{
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 2, (hsize_t[]){2, 50});
    hid_t grid =
        H5Dcreate2(file, "grid", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    for (hsize_t row = 0; row < ROWS; row++) {
        select_block(space, H5S_SELECT_SET, row, 1, COLUMNS);
        write_selection(grid, space, H5P_DEFAULT);
    }
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, (hsize_t[]){2, 10},
                        (hsize_t[]){4, 5}, (hsize_t[]){1, 3});
    write_selection(grid, space, H5P_DEFAULT);
    select_block(space, H5S_SELECT_SET, 0, 1, 7);
    select_block(space, H5S_SELECT_OR, 1, 2, 3);
    write_selection(grid, space, H5P_DEFAULT);
    H5Sselect_elements(space, H5S_SELECT_SET, 2, (hsize_t[]){0, 0, 5, 5});
    write_selection(grid, space, H5P_DEFAULT);
    MUST(H5Dread(grid, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    MUST(H5Dflush(grid) >= 0 && H5Fflush(grid, H5F_SCOPE_LOCAL) >= 0 && H5Dclose(grid) >= 0);

    hid_t group = H5Gcreate2(file, "step", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    hid_t flat = H5Dcreate1(group, "flat", H5T_NATIVE_INT, space, H5P_DEFAULT);
    MUST(H5Dwrite(flat, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    MUST(H5Dclose(flat) >= 0 && H5Gclose(group) >= 0 && H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0 &&
         H5Fclose(file) >= 0);

    file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    grid = H5Oopen(file, "grid", H5P_DEFAULT);
    MUST(H5Dread(grid, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0);
    MUST(H5Oclose(grid) >= 0 && H5Oclose(H5Oopen(file, "step", H5P_DEFAULT)) >= 0);
    H5E_BEGIN_TRY
    MUST(H5Dopen2(file, "absent", H5P_DEFAULT) < 0 && H5Eget_num(H5E_DEFAULT) > 0);
    H5E_END_TRY
    MUST(H5Fclose(file) >= 0);
}

#ifdef H5_HAVE_PARALLEL
static void use_shared_file(int rank)
{
    static const char *const names[] = {"independent", "collective"};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate("shared.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    select_block(space, H5S_SELECT_SET, (hsize_t)rank, 1, COLUMNS);
    for (int i = 0; i < 2; i++) {
        hid_t dataset = H5Dcreate2(file, names[i], H5T_NATIVE_DOUBLE, space, H5P_DEFAULT,
                                   H5P_DEFAULT, H5P_DEFAULT);
        H5Pset_dxpl_mpio(transfer, i ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
        write_selection(dataset, space, transfer);
        H5Dclose(dataset);
    }
    MUST(H5Pclose(access) >= 0 && H5Fclose(file) >= 0);
}
#endif

int main(void)
{
    int rank = 0;
    char path[32];
#ifdef H5_HAVE_PARALLEL
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    use_shared_file(rank);
#endif
    snprintf(path, sizeof path, "own%d.h5", rank);
    use_own_file(path);
#ifdef H5_HAVE_PARALLEL
    MPI_Finalize();
#endif
    return 0;
}
