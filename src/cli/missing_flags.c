#include "cli/missing_flags.h"

const struct missing_flags missing_flags[] = {
	{ "record,stat,top,annotate,c2c report,sched latency,sched timehist,sched map,trace,inject", "-v --verbose",
	  "it prints perf's own debugging; failures always name their cause" },
	{ "list", "--debug", "it prints perf's own debugging" },
	{ "script", "-d --debug-mode", "losses and damage are always reported" },
	{ "top", "-D --dump-symtab", "it prints perf's own debugging" },
	{ "trace", "--print-sample,--tool_stats", "it prints perf's own debugging" },
	{ "annotate,diff,sched latency,sched timehist,sched map,lock info,lock report,lock contention",
	  "-D --dump-raw-trace", "`report -D` shows the records" },
	{ "mem report", "-D --dump-raw-samples", "`script -F pid,tid,ip,sym,addr,weight,data_src` has its columns" },
	{ "top,report,script,annotate", "--addr2line", "no helper program is run" },
	{ "top,report,annotate,c2c report", "--objdump", "no helper program is run" },
	{ "report", "--addr2line-style", "there is one reader of line tables" },
	{ "report,script,inject", "--unwind-style", "there is one unwinder" },
	{ "top,report,annotate,inject", "--ignore-vmlinux",
	  "a vmlinux is used only if its build id fits, and `--kallsyms` overrides it" },
	{ "report,diff", "-m --modules", "modules are always read" },
	{ "record", "--vmlinux", "recording needs no kernel image" },
	{ "top,report", "--asm-raw,--source,--prefix,--prefix-strip",
	  "give it to `annotate`; in the browser, keys choose this" },
	{ "top,report,c2c report", "-M --disassembler-style", "give it to `annotate`" },
	{ "report", "--percent-type", "give it to `annotate`" },
	{ "report", "--pretty,--samples,--show-ref-call-graph,--socket-filter", "not written yet" },
	{ "script", "--guest-code,--guestkallsyms,--guestmodules,--guestmount,--guestvmlinux",
	  "code in KVM guests is not resolved" },
	{ "inject", "--guest-data,--guestmount,--vm-time-correlation", "code in KVM guests is not resolved" },
	{ "inject", "-s --sched-stat", "`record --off-cpu` gives where threads slept" },
	{ "inject", "--aslr", "not written yet" },
	{ "script", "-a --all-cpus", "give it to `record`, or to `script record NAME`" },
	{ "script", "--addr-range", "not written yet" },
	{ "record", "--off-cpu-thresh,--setup-filter", "it is for perf's BPF programs" },
	{ "lock contention",
	  "-b --use-bpf,-a --all-cpus,-C --cpu,-p --pid,--tid,-o --lock-owner,-G --cgroup-filter,--lock-cgroup,"
	  "-J --inject-delay,-M --map-nr-entries",
	  "it is for perf's BPF programs; use `lock record` first" },
	{ "trace",
	  "-a --all-cpus,-C --cpu,-D --delay,-G --cgroup,-m --mmap-pages,-u --uid,--call-graph,--filter,"
	  "--filter-pids,--no-inherit,--proc-map-timeout,--bpf-summary,--sched,--switch-on,--switch-off,"
	  "--show-on-off-events",
	  "there is no live tracing; give it to `trace record`, and then run `trace -i perf.data`" },
	{ "trace", "--bitmask-list,--force-btf,--libtraceevent_print", "arguments are printed in one way" },
	{ "record", "--affinity,--mmap-flush,--no-buffering", "`--threads`, `--aio` and `-m` tune the writing" },
	{ "record,top", "-r --realtime", "run it under `chrt`" },
	{ "record,top", "--num-thread-synthesize,--proc-map-timeout",
	  "what runs already is described by one thread, and whole" },
	{ "record", "--synth,--tail-synthesize", "what runs already is always described at the start" },
	{ "record", "--debuginfod", "give it to the command that reads the recording" },
	{ "buildid-cache", "--debuginfod", "give it to the command that reads the recording" },
	{ "record",
	  "--aux-sample,--exclude-perf,-n --no-samples,-s --stat,--running-time,--sample-identifier,"
	  "--sample-mem-info,--strict-freq,--switch-output-event,--transaction",
	  "not written yet" },
	{ "stat",
	  "--topdown,--td-level,--metric-no-group,--metric-no-merge,--metric-no-threshold,--record-tpebs,"
	  "--tpebs-mode,--smi-cost,--iostat,-T --transaction",
	  "it needs the CPU makers' metric tables, which perfsift lacks" },
	{ "stat",
	  "--affinity,--cputype,--pmu-filter,--for-each-cgroup,--hybrid-merge,--no-csv-summary,"
	  "--percore-show-thread",
	  "not written yet" },
	{ "top",
	  "-b --branch-any,-j --branch-filter,--branch-history,--stitch-lbr,-w --column-widths,-f "
	  "--count-filter,--fields,--group-sort-idx,--ignore-callees,--raw-trace,--switch-on,--switch-off,"
	  "--show-on-off-events,--sym-annotate,--overwrite",
	  "`record` and `report` have this" },
	{ "list", "--deprecated,--unit", "the CPU makers' events come from libpfm4, which lacks this" },
	{ "diff", "--cycles-hist,--stream", "not written yet" },
	{ "buildid-cache", "-k --kcore", "`record --kcore` keeps the kernel's code with the recording" },
	{ "buildid-cache", "--target-ns", "`record` keeps the binaries of containers by itself" },
	{ 0 },
};

/* `sched record` and the like hand their flags to `record`, and `mem report` to `report`. */
bool missing_flags_apply(const struct missing_flags *row, const char *usage)
{
	const char *second = strchrnul(usage, ' ');
	bool hands_on = starts_with(second, " record") || starts_with(usage, "mem ");
	for (const char *name = row->commands; *name; name += *name == ',') {
		size_t length = strcspn(name, ",");
		const char *own = starts_with(second, " record") ? "" : usage;
		if ((strncmp(own, name, length) == 0 && own[length] == ' ') ||
		    (hands_on && strncmp(second + 1, name, length) == 0))
			return true;
		name += length;
	}
	return false;
}

static void print_list(struct out *out, const char *list)
{
	for (out_text(out, "| `"); *list; list++)
		out_bytes(out, *list == ',' ? "`, `" : list, *list == ',' ? strlen("`, `") : 1);
	out_text(out, "` ");
}

void print_missing_flags(struct out *out)
{
	out_text(out, "| Commands | Flags | Why they are refused |\n|---|---|---|\n");
	for (const struct missing_flags *row = missing_flags; row->commands; row++) {
		print_list(out, row->commands);
		print_list(out, row->flags);
		out_printf(out, "| %s |\n", row->reason);
	}
}
