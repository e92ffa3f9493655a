/* Fills the communication matrix, which spans the chosen ranks and all of their partners. */
#ifndef RKS_ANALYSIS_TRACE_MATRIX_H
#define RKS_ANALYSIS_TRACE_MATRIX_H

#include "analysis/trace/study.h"

/* The pairs that wait until the matrix's span is known. Start with all zeros. */
typedef RKS_ARRAY(rks_pair) rks_matrix_pairs;

/* Returns false if memory runs out. */
bool rks_matrix_add(rks_matrix_pairs *held, rks_study *study, rks_pair pair);

/* Gives the study its `matrix` and `matrix_bins`, and releases `held`. False if memory runs out. */
bool rks_matrix_finish(rks_matrix_pairs *held, rks_study *study);

#endif
