#include "live/events/access_events.h"

#include "base/out.h"

#define USUAL_LATENCY "30"

static bool has(struct host *host, const char *pmu, const char *file)
{
	return host_bytes(host, PMU_DIRECTORY "/%s/%s", pmu, file).size;
}

static void print_core_events(struct out *out, struct host *host, const char *pmu, struct access_request request)
{
	if (request.loads && has(host, pmu, "events/mem-loads")) {
		/* Since Sapphire Rapids, the data source is right only with this leader. */
		bool led = has(host, pmu, "events/mem-loads-aux");
		out_printf(out, led ? ",{%s/mem-loads-aux/," : ",", pmu);
		out_printf(out, has(host, pmu, "format/ldlat") ? "%s/mem-loads,ldlat=%s/" : "%s/mem-loads/", pmu,
			   request.least_latency ?: USUAL_LATENCY);
		out_text(out, led ? "}:P" : "P");
	}
	if (request.stores && has(host, pmu, "events/mem-stores"))
		out_printf(out, ",%s/mem-stores/P", pmu);
}

enum sift_status choose_access_events(struct host *host, struct access_request request, const char **events,
				      struct sift_error *err)
{
	AUTO(out_free) struct out text = { 0 };
	struct name_list pmus = host_glob(host, PMU_DIRECTORY "/*"), spe = host_glob(host, PMU_DIRECTORY "/arm_spe*");
	for (size_t i = 0; i < pmus.count; i++)
		print_core_events(&text, host, pmus.names[i], request);
	if (!text.size && spe.count)
		out_printf(&text, ",%s/load_filter=%d,store_filter=%d,min_latency=%s/", spe.names[0], request.loads,
			   request.stores, request.least_latency ?: "0");
	if (!text.size && has(host, "ibs_op", "type")) {
		if (request.loads != request.stores)
			return fail(err, SIFT_UNSUPPORTED,
				    "AMD IBS samples loads and stores alike; choose with `mem report -t`");
		out_printf(&text, request.least_latency ? ",ibs_op/ldlat=%s/" : ",ibs_op//", request.least_latency);
	}
	if (!text.size)
		return fail(err, SIFT_UNSUPPORTED,
			    "this machine cannot sample memory accesses: that takes Arm SPE, Intel PEBS or AMD IBS, "
			    "which virtual machines seldom have. `report -s type` works on any recording");
	TRY_ALLOC(*events = arena_string(&host->arena, out_string(&text) + 1), err);
	return SIFT_OK;
}
