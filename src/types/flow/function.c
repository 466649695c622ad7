#include "types/flow/function.h"

#include "types/dwarf/index.h"

enum { MAX_FLOW_PASSES = 32, MAX_CALLERS = 4 };

static bool settle_flow(struct function *function)
{
	function->before = calloc(function->blocks.count, sizeof *function->before);
	function->after = calloc(function->blocks.count, sizeof *function->after);
	if (!function_allocated(function, function->before && function->after))
		return false;
	start_flow(function);
	place_frame_objects(function);
	start_flow(function);
	for (uint32_t pass = 0; pass < MAX_FLOW_PASSES; pass++)
		if (run_flow(function, NULL))
			return !function_failed(function);
	return false;
}

enum access_outcome function_analyse(struct function *function, struct lane *lane, uint64_t address,
				     uint64_t watched_return)
{
	*function = (struct function){ lane, lane->program, &lane->program->instructions->abi,

				       .watched = NO_INDEX, .callers_sought = watched_return != 0 };
	if (!lane->program->format->find_routine(lane, address, &function->routine))
		return ACCESS_NO_DWARF;
	function->signature = catalog_signature(&lane->catalog, function->routine.ref);
	lane->program->format->read_scopes(function);
	function_allocated(function, range_map_finish(&function->innermost) && range_map_finish(&function->ranges));
	bool settled = !function_failed(function) && read_code(function) && settle_flow(function);
	if (settled) {
		function->watched = instruction_from(function, watched_return) - 1;
		gather_facts(function);
		find_used_bits(function);
		infer_accesses(function);
	}
	function_allocated(function, !function_failed(function));
	return settled ? ACCESS_TYPED : function->code.count ? ACCESS_TOO_LARGE : ACCESS_NO_CODE;
}

/* DWARF names the callee of the source, of which there may be several optimised copies. */
static bool calls(struct function *caller, const struct function *callee)
{
	struct routine target;
	if (caller->watched == NO_INDEX)
		return false;
	const struct instruction *call = &caller->code.items[caller->watched];
	return call->target_register == REG_IMAGE &&
	       caller->program->format->find_routine(caller->lane, call->target, &target) &&
	       target.id == callee->routine.id;
}

void function_find_callers(struct function *function)
{
	uint64_t returns[MAX_CALLERS];
	size_t count = 0;
	Dwarf_Die die = function->routine.ref.die, origin = die;
	if (function->callers_sought || !function->routine.unit)
		return;
	function->callers_sought = true;
	referenced_die(&die, DW_AT_abstract_origin, &origin);
	vec_each(call, &function->routine.unit->calls) {
		if (call->callee != die.addr && call->callee != origin.addr)
			continue;
		if (count == MAX_CALLERS)
			return;
		returns[count++] = call->return_address;
	}
	if (!function_allocated(function, vec_reserve(&function->callers, count)))
		return;
	for (size_t i = 0; i < count; i++) {
		struct function *caller = &function->callers.items[function->callers.count];
		if (function_analyse(caller, function->lane, returns[i] - 1, returns[i]) == ACCESS_TYPED &&
		    calls(caller, function))
			function->callers.count++;
		else
			function_free(caller);
	}
}

void function_free(struct function *function)
{
	vec_free(&function->ranges);
	vec_free(&function->scopes);
	vec_free(&function->innermost);
	vec_free(&function->bindings);

	vec_free(&function->code);
	vec_free(&function->sites);
	vec_free(&function->blocks);
	vec_free(&function->sources);
	vec_free(&function->order);
	values_free(&function->values);
	free(function->before);
	free(function->after);
	table_free(&function->slots);
	vec_free(&function->objects);
	vec_free(&function->checks);
	vec_free(&function->facts);
	table_free(&function->first_facts);
	table_free(&function->expansions);
	vec_each(caller, &function->callers)
		function_free(caller);
	vec_free(&function->callers);
	arena_free(&function->arena);
}
