/* Deals a profile's merged rows out to the histograms of their events, and orders them. */
#pragma once

#include "analysis/profile/profile.h"

MUST_CHECK enum sift_status histograms_make(struct profile *profile, struct sift_error *err);
void histogram_free(struct histogram *histogram);
