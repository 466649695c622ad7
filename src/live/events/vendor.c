#include "live/events/vendor.h"

#include <ctype.h>
#include <perfmon/pfmlib_perf_event.h>

#include "base/library.h"

#define PFM_FUNCTIONS(X)                                                                                               \
	X(pfm_initialize)                                                                                              \
	X(pfm_get_os_event_encoding)                                                                                   \
	X(pfm_get_pmu_info) X(pfm_get_event_info) X(pfm_get_event_next) X(pfm_get_event_attr_info)

struct pfm {
	PFM_FUNCTIONS(LIBRARY_MEMBER)
};

static bool load(struct pfm *pfm)
{
	struct sift_error absence;
	return library_load("libpfm.so.4", "the libpfm4 package", PFM_FUNCTIONS(LIBRARY_NAME), pfm, &absence) ==
		       SIFT_OK &&
	       pfm->pfm_initialize() == PFM_SUCCESS;
}

/* The library also repeats the kernel's generic events, under names of its own. */
static bool describe_pmu(const struct pfm *pfm, pfm_pmu_t pmu, pfm_pmu_info_t *info)
{
	*info = (pfm_pmu_info_t){ .size = sizeof *info };
	return pfm->pfm_get_pmu_info(pmu, info) == PFM_SUCCESS && info->is_present && info->type == PFM_PMU_TYPE_CORE;
}

bool find_vendor_event(const char *name, struct attr *attr)
{
	struct pfm pfm;
	struct perf_event_attr encoded = { .size = sizeof encoded };
	pfm_perf_encode_arg_t request = { .attr = &encoded, .size = sizeof request };
	pfm_event_info_t event = { .size = sizeof event };
	pfm_pmu_info_t pmu;
	if (!load(&pfm) ||
	    pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) != PFM_SUCCESS ||
	    pfm.pfm_get_event_info(request.idx, PFM_OS_NONE, &event) != PFM_SUCCESS ||
	    !describe_pmu(&pfm, event.pmu, &pmu))
		return false;
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	attr->config2 = encoded.config2;
	return true;
}

static bool add(struct event_catalog *catalog, char *name, const char *pmu, const char *description)
{
	for (char *letter = name; letter && *letter; letter++)
		*letter = (char)tolower((uint8_t)*letter);
	return name &&
	       vec_append(catalog, (struct listed_event){ KIND_VENDOR, name, .pmu = pmu, .description = description });
}

static bool add_with_masks(const struct pfm *pfm, int index, const char *pmu, struct arena *arena,
			   struct event_catalog *catalog)
{
	pfm_event_info_t event = { .size = sizeof event };
	size_t before = catalog->count;
	if (pfm->pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return true;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof mask };
		if (pfm->pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK &&
		    !add(catalog, arena_printf(arena, "%s.%s", event.name, mask.name), pmu, mask.desc))
			return false;
	}
	return catalog->count > before || add(catalog, arena_string(arena, event.name), pmu, event.desc);
}

bool list_vendor_events(struct arena *arena, struct event_catalog *catalog)
{
	struct pfm pfm;
	if (!load(&pfm))
		return true;
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info;
		for (int index = describe_pmu(&pfm, pmu, &info) ? info.first_event : -1; index >= 0;
		     index = pfm.pfm_get_event_next(index))
			if (!add_with_masks(&pfm, index, info.name, arena, catalog))
				return false;
	}
	return true;
}
