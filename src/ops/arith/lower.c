/* From a tree and a signature to a program: types, channels, loads, stores and reductions. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/memory.h"
#include "ops/arith/terms.h"

/* all() within all() visits terms again and again, though it may add no node. */
enum { MAX_VISITS = 1 << 17 };

/* A program is compiled for every few of them. */
enum { MAX_DISTINCT_CHANNELS = 4096 };

static bool is_image(variable_form form)
{
    return form == PIXELS || form == ONE_PIXEL;
}

static void refuse(lowering *l, visum_status status, const term *at, const char *problem)
{
    if (l->status >= 0)
        l->status = visum_fail_at(status, l->made->text, at->position, problem);
}

/* Each argument has the channels of the others, or one for all of them. */
static int64_t common_channels(lowering *l, const term *of)
{
    int64_t channels = 1;
    for (int i = 0; i < of->count; i++) {
        const int64_t other = l->facts[of->arguments[i]].channels;
        char problem[128] = "";
        if (other != 1 && (of->kind == TERM_STACK || (channels != 1 && other != channels))) {
            visum_append(problem, sizeof problem, "%" PRId64 " channels meet %" PRId64, channels,
                         other);
            refuse(l, VISUM_ERROR_SHAPE, of, problem);
        }
        channels = visum_max(channels, other);
    }
    return channels;
}

static term_facts find_facts(lowering *l, const term *of)
{
    const int64_t channels = common_channels(l, of);
    const visum_type first = l->facts[of->arguments[0]].type,
                     second = l->facts[of->arguments[1]].type;
    switch (of->kind) {
    case TERM_VARIABLE: {
        const bool has_type = is_image(l->made->key.variables[of->whole].form);
        return (term_facts){l->made->key.variables[of->whole].channels,
                            has_type ? l->made->key.variables[of->whole].type : TYPE_NONE};
    }
    case TERM_CHANNEL:
        if (of->whole >= channels)
            refuse(l, VISUM_ERROR_SHAPE, of, "there is no such channel as the one");
        return (term_facts){1, first};
    case TERM_STACK: return (term_facts){of->count, TYPE_NONE};
    case TERM_ALL:
    case TERM_ANY: return (term_facts){1, TYPE_TRUTH};
    case TERM_CAST: return (term_facts){channels, (visum_type)of->whole};
    case TERM_INVERT:
    case TERM_SHIFT_RIGHT: return (term_facts){channels, first};
    case TERM_AND:
    case TERM_OR:
    case TERM_XOR:
        return (term_facts){channels, first == second || second == TYPE_NONE ? first
                                      : first == TYPE_NONE                   ? second
                                                                             : TYPE_NONE};
    default: break;
    }
    const bool is_truth =
        of->kind == TERM_NOT || (of->kind >= TERM_LESS && of->kind <= TERM_EITHER);
    return (term_facts){channels, is_truth ? TYPE_TRUTH : TYPE_NONE};
}

static bool needs_doubles(visum_type type)
{
    return type == VISUM_F64 || (!type_is_real(type) && visum_element_size(type) >= 4);
}

static void survey(lowering *l)
{
    program *made = l->made;
    bool doubles = made->key.dtype == VISUM_F64, has_reduction = false;
    for (int i = 0; i < l->tree->term_count; i++) {
        const term *each = &l->tree->terms[i];
        l->facts[i] = find_facts(l, each);
        made->mixes_channels |= each->kind >= TERM_CHANNEL && each->kind <= TERM_ANY;
        made->uses_position |= each->kind == TERM_X || each->kind == TERM_Y;
        has_reduction |= term_is_reduction(each);
        doubles |= each->kind == TERM_CAST && each->whole == VISUM_F64;
    }
    made->result_count = l->tree->result_count;
    for (int i = 0; i < made->result_count; i++) {
        made->results[i].channels = l->facts[l->tree->results[i]].channels;
        made->most_channels = visum_max(made->most_channels, made->results[i].channels);
    }
    const bool may_spread =
        made->key.masked == SPREAD_MASK && made->most_channels <= PROGRAM_CHANNELS;
    made->is_flat = !made->mixes_channels && !made->uses_position && !has_reduction &&
                    (!made->key.masked || may_spread);
    for (int i = 0; i < made->result_count; i++)
        made->is_flat &= made->results[i].channels == made->most_channels;
    for (int i = 0; i < made->key.variable_count; i++) {
        const variable_form form = made->key.variables[i].form;
        made->is_flat &=
            made->key.variables[i].channels == (form == PIXELS ? made->most_channels : 1);
        doubles |= form == PIXELS && needs_doubles(made->key.variables[i].type);
    }
    l->real_kind = doubles ? DOUBLE : SINGLE;
}

static visum_type stored_type(visum_type type)
{
    return type == VISUM_F16 || type == VISUM_BF16 ? VISUM_U16 : type;
}

static void describe_slot(program *made, int slot, visum_type type, int64_t channels)
{
    made->slots[slot].type = stored_type(type);
    made->slots[slot].channels = made->is_flat ? visum_min(channels, 1) : channels;
}

static value load(lowering *l, int slot, int64_t channel)
{
    const visum_type type = l->made->slots[slot].type;
    node made = {OP_LOAD,
                 type == VISUM_F32   ? SINGLE
                 : type == VISUM_F64 ? DOUBLE
                                     : WHOLE,
                 .slot = slot, .channel = channel, .uniform = !l->made->slots[slot].channels};
    if (made.kind == WHOLE) {
        made.low = type_low(type);
        made.high = type_high(type);
    }
    return visum_build(&l->nodes, made);
}

static value lower_scalar(lowering *l, const term *of, int64_t channel)
{
    static const int64_t highs[] = {[BYTE_SCALAR] = 255,
                                    [SHORT_SCALAR] = INT16_MAX,
                                    [INT_SCALAR] = INT32_MAX,
                                    [LONG_SCALAR] = INT64_MAX,
                                    [REAL_SCALAR] = 0};
    program *made = l->made;
    const variable_form form = made->key.variables[of->whole].form;
    int32_t index = 0;
    while (index < made->scalar_count &&
           (made->scalars[index].variable != of->whole || made->scalars[index].channel != channel))
        index++;
    if (index == PROGRAM_MAX_SCALARS) {
        refuse(l, VISUM_ERROR_LIMIT, of, "more than 128 values of scalars are used at once");
        return 0;
    }
    made->scalars[index].variable = (int32_t)of->whole;
    made->scalars[index].channel = channel;
    made->scalars[index].is_real = form == REAL_SCALAR;
    made->scalar_count = visum_max32(made->scalar_count, index + 1);
    const bool is_signed = form != BYTE_SCALAR && form != REAL_SCALAR;
    return visum_build(&l->nodes,
                       (node){OP_SCALAR, form == REAL_SCALAR ? DOUBLE : WHOLE, .slot = index,
                              .low = is_signed ? ~highs[form] : 0, .high = highs[form]});
}

static value lower_variable(lowering *l, const term *of, int64_t channel)
{
    const int slot = (int)of->whole;
    const visum_type type = l->made->key.variables[slot].type;
    const variable_form form = l->made->key.variables[slot].form;
    if (!is_image(form))
        return lower_scalar(l, of, channel);
    describe_slot(l->made, slot, type, form == PIXELS ? l->made->key.variables[slot].channels : 0);
    return visum_build_widening(&l->nodes, load(l, slot, channel), type);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most EXPRESSION_MAX_TERMS deep, in small frames */
static value lower_term(lowering *l, int index, int64_t channel)
{
    builder *b = &l->nodes;
    const term *of = &l->tree->terms[index];
    b->is_full |= ++l->visits > MAX_VISITS;
    if (b->is_full || l->status < 0)
        return 0;
    channel = l->facts[index].channels == 1 ? 0 : channel;
    value arguments[TERM_MAX_ARGUMENTS] = {0};
    switch (of->kind) {
    case TERM_WHOLE: return whole(b, of->whole);
    case TERM_REAL: return visum_build(b, (node){OP_CONSTANT, DOUBLE, .value.real = of->real});
    case TERM_VARIABLE: return lower_variable(l, of, channel);
    case TERM_X:
    case TERM_Y:
        return visum_build(b, (node){of->kind == TERM_X ? OP_X : OP_Y, WHOLE,
                                     .high = l->made->key.is_huge ? VISUM_MAX_EXTENT : INT32_MAX});
    case TERM_CHANNEL: return lower_term(l, of->arguments[0], of->whole);
    case TERM_STACK: return lower_term(l, of->arguments[channel], 0);
    case TERM_ALL:
    case TERM_ANY:
        for (int64_t c = 0;
             c < l->facts[of->arguments[0]].channels && !b->is_full && l->status >= 0; c++) {
            const value truth = visum_lower_truth(b, lower_term(l, of->arguments[0], c));
            arguments[0] = c ? visum_build_binary(b, of->kind == TERM_ALL ? OP_AND : OP_OR,
                                                  arguments[0], truth)
                             : truth;
        }
        return arguments[0];
    default:
        for (int i = 0; i < of->count; i++)
            arguments[i] = lower_term(l, of->arguments[i], channel);
        return visum_lower_arithmetic(l, of, arguments);
    }
}

/* The narrowest type that holds both. */
static visum_type wider_type(visum_type a, visum_type b)
{
    if (a == b || a == TYPE_NONE)
        return b;
    if (type_is_real(a) || type_is_real(b))
        return needs_doubles(a) || needs_doubles(b) ? VISUM_F64 : VISUM_F32;
    for (visum_type type = VISUM_U8; type <= VISUM_S32; type++)
        if (type_low(type) <= visum_min(type_low(a), type_low(b)) &&
            type_high(type) >= visum_max(type_high(a), type_high(b)))
            return type;
    return VISUM_S64;
}

/* Casts within the expression count as images do, so that f32(a) / 255 is not rounded away. */
static visum_type image_result_type(const lowering *l, int index)
{
    const signature *key = &l->made->key;
    const term *terms = l->tree->terms;
    if (key->dtype != VISUM_AUTO)
        return key->dtype;
    if (l->facts[index].type == TYPE_TRUTH || terms[index].kind == TERM_CAST)
        return terms[index].kind == TERM_CAST ? (visum_type)terms[index].whole : VISUM_U8;
    visum_type type = TYPE_NONE;
    for (int i = 0; i < key->variable_count; i++)
        type = key->variables[i].form == PIXELS ? wider_type(type, key->variables[i].type) : type;
    /* A result's terms follow those of the result before. */
    int first = 0;
    for (int i = 0; i < l->tree->result_count && l->tree->results[i] < index; i++)
        first = l->tree->results[i] + 1;
    for (int i = first; i < index; i++)
        type = terms[i].kind == TERM_CAST ? wider_type(type, (visum_type)terms[i].whole) : type;
    return type;
}

static value is_counted(lowering *l)
{
    describe_slot(l->made, MASK_SLOT, VISUM_U8, 1);
    return visum_lower_truth(&l->nodes, load(l, MASK_SLOT, 0));
}

static void add_store(lowering *l, int result, int64_t channel)
{
    program *made = l->made;
    const int slot = FIRST_RESULT_SLOT + result, index = l->tree->results[result];
    const visum_type type = made->results[result].type = image_result_type(l, index);
    describe_slot(made, slot, type, made->results[result].channels);
    made->slots[slot].is_written = true;
    value element = visum_build_narrowing(&l->nodes, lower_term(l, index, channel), type);
    if (made->key.masked)
        element = choose(&l->nodes, is_counted(l), element, load(l, slot, channel));
    made->stores[made->store_count].node = element;
    made->stores[made->store_count].slot = slot;
    made->stores[made->store_count++].channel = channel;
}

/* What a pixel outside the mask gives a fold, in the narrowest form. */
static value neutral_for(builder *b, fold_kind kind, value x)
{
    if (domain_of(b, x) != WHOLE)
        return real(b, x, fold_start(kind, true).real);
    return whole(b, kind == FOLD_SUM ? 0 : kind == FOLD_MIN ? b->nodes[x].high : b->nodes[x].low);
}

static void add_fold(lowering *l, int result, int64_t channel)
{
    builder *b = &l->nodes;
    const term *of = &l->tree->terms[l->tree->results[result]];
    const fold_kind kind = of->kind == TERM_LEAST      ? FOLD_MIN
                           : of->kind == TERM_GREATEST ? FOLD_MAX
                                                       : FOLD_SUM;
    value x = settled(l, lower_term(l, of->arguments[0], channel));
    x = of->kind == TERM_COUNT ? visum_lower_truth(b, x) : x;
    x = l->made->key.masked ? choose(b, is_counted(l), x, neutral_for(b, kind, x)) : x;
    const bool is_real = domain_of(b, x) != WHOLE;
    l->made->results[result].is_reduction = true;
    l->made->results[result].type = is_real || of->kind == TERM_MEAN ? VISUM_F64 : VISUM_S64;
    l->made->folds[l->made->fold_count++] =
        (fold){kind,
               is_real,
               of->kind == TERM_MEAN,
               .node = is_real ? visum_build_real(b, x, DOUBLE) : x,
               result,
               (int32_t)(channel - l->made->key.first_channel)};
}

/* The channels of a stack may be integers and floats, and its reduction has one type. */
static void unify_folds(lowering *l, int first)
{
    fold *folds = l->made->folds;
    bool any_real = false;
    for (int i = first; i < l->made->fold_count; i++)
        any_real |= folds[i].is_real;
    for (int i = first; any_real && i < l->made->fold_count; i++) {
        folds[i].is_real = true;
        folds[i].node = visum_build_real(&l->nodes, folds[i].node, DOUBLE);
        l->made->results[folds[i].output].type = VISUM_F64;
    }
}

/* A real that was widened is far from the end of f64. */
static bool sum_may_overflow(const lowering *l, const node *of)
{
    const int64_t safe = INT64_MAX / (l->made->key.is_huge ? VISUM_MAX_EXTENT : INT32_MAX);
    return of->kind == WHOLE ? !node_within(of, -safe, safe) : of->op != OP_TO_REAL;
}

static void add_spares(lowering *l)
{
    builder *b = &l->nodes;
    program *made = l->made;
    made->first_spare = made->fold_count;
    for (int i = 0; i < made->result_folds; i++) {
        fold *how = &made->folds[i];
        if (how->kind != FOLD_SUM || !sum_may_overflow(l, &b->nodes[how->node]))
            continue;
        const value x = visum_build_real(b, how->node, DOUBLE);
        how->spare = (int16_t)made->fold_count;
        made->folds[made->fold_count++] =
            (fold){FOLD_SUM, .is_real = true, .node = times(b, x, real(b, x, 1 / SPARE_UNIT))};
    }
}

static void lower_results(lowering *l)
{
    program *made = l->made;
    for (int i = 0; i < made->result_count; i++) {
        const int64_t first = made->key.first_channel;
        const int64_t end =
            made->is_flat ? 1 : visum_min(made->results[i].channels, first + PROGRAM_CHANNELS);
        const int first_fold = made->fold_count;
        for (int64_t channel = first; channel < end; channel++)
            (term_is_reduction(&l->tree->terms[l->tree->results[i]]) ? add_fold
                                                                     : add_store)(l, i, channel);
        unify_folds(l, first_fold);
    }
    made->result_folds = made->fold_count;
    made->count_fold = made->fold_count && made->key.masked ? made->fold_count : -1;
    if (made->count_fold >= 0)
        made->folds[made->fold_count++] = (fold){FOLD_SUM, .node = is_counted(l)};
    add_spares(l);
}

static void mark_live_nodes(program *made)
{
    for (int i = 0; i < made->store_count; i++)
        made->nodes[made->stores[i].node].live = true;
    for (int i = 0; i < made->fold_count; i++)
        made->nodes[made->folds[i].node].live = true;
    for (int32_t i = made->node_count - 1; i >= 0; i--) {
        const node *each = &made->nodes[i];
        for (int k = 0; each->live && k < operand_count(each); k++)
            made->nodes[each->operands[k]].live = true;
        if (each->live && each->op == OP_LOAD)
            made->slots[each->slot].is_read = true;
    }
}

static visum_status lower(lowering *l)
{
    survey(l);
    if (!l->made->is_flat && l->made->most_channels > MAX_DISTINCT_CHANNELS)
        return VISUM_FAIL(VISUM_ERROR_LIMIT,
                          "%" PRId64 " channels are to be told apart; the limit is %d",
                          l->made->most_channels, MAX_DISTINCT_CHANNELS);
    whole(&l->nodes, 0);
    if (l->status >= 0)
        lower_results(l);
    VISUM_TRY(l->status);
    if (l->nodes.is_full)
        return VISUM_FAIL(VISUM_ERROR_LIMIT,
                          "the expression comes to more than %d primitive steps for a pixel",
                          PROGRAM_MAX_NODES);
    node *trimmed = realloc(l->made->nodes, (size_t)l->nodes.count * sizeof(node));
    l->made->nodes = trimmed ? trimmed : l->made->nodes;
    l->made->node_count = l->nodes.count;
    mark_live_nodes(l->made);
    return VISUM_OK;
}

visum_status visum_lower_program(program *made)
{
    syntax *tree = NULL;
    VISUM_TRY(visum_parse_expression(&tree, made->text, made->key.lettered));
    lowering *l = visum_new(sizeof *l);
    made->nodes = l ? visum_new(PROGRAM_MAX_NODES * sizeof(node)) : NULL;
    visum_status status = VISUM_ERROR_OUT_OF_MEMORY;
    if (made->nodes) {
        l->nodes.nodes = made->nodes;
        l->made = made;
        l->tree = tree;
        status = lower(l);
    }
    free(l);
    free(tree);
    return status;
}
