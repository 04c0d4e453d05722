/* The kernel around a program's nodes.
 *
 * A row is cut into items: runs of pixels that are loaded and stored in wide words, and then the
 * single pixels before and after those. A thread takes every so many items of one image. */
#include "ops/arith/ptx.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LONGEST_RUN = 16,
    MAX_RUN_WORDS = 32,
    /* The driver's time to compile grows with the nodes of a run. */
    NODES_FOR_LONG_RUNS = 48,
    NODES_FOR_RUNS = 1000,
    /* A skewed load takes up to 3 bytes on either side of its run, so runs keep off a row's ends.
     */
    SKEW_MARGIN = 4
};

typedef struct kernel {
    writer w;
    access_kind access;
    int run;
    reg image, y, item;
    reg pixels[PROGRAM_SLOTS]; /* the address of the item's first pixel */
    reg totals[MAX_FOLDS];
    reg words[PROGRAM_SLOTS][MAX_RUN_WORDS + 1], results[EXPRESSION_MAX_RESULTS][MAX_RUN_WORDS];
} kernel;

int visum_program_run_length(const program *code)
{
    int widest = 1, nodes = 0;
    for (int slot = 0; slot < PROGRAM_SLOTS; slot++) {
        if (slot_is_used(code, slot) && code->slots[slot].channels > PROGRAM_CHANNELS)
            return 0;
        if (slot_is_used(code, slot) && code->slots[slot].channels)
            widest = visum_max32(widest, visum_element_size(code->slots[slot].type));
    }
    for (int32_t i = 0; i < code->node_count; i++)
        nodes += code->nodes[i].live && !code->nodes[i].uniform;
    return nodes > NODES_FOR_RUNS        ? 0
           : nodes > NODES_FOR_LONG_RUNS ? 4
                                         : visum_max32(LONGEST_RUN / widest, 4);
}

static int run_bytes(const program *code, int slot)
{
    return code->run_length * (int)slot_pixel_bytes(code, slot);
}

int visum_program_access_bytes(const program *code, int slot)
{
    const int bytes = run_bytes(code, slot);
    return bytes ? visum_min32(bytes & -bytes, 16) : 1;
}

int visum_program_anchor(const program *code)
{
    int slot = 0;
    while (!code->store_count && slot < MASK_SLOT &&
           !(code->slots[slot].is_read && code->slots[slot].channels))
        slot++;
    return code->store_count ? code->stores[0].slot : slot;
}

static reg parameter(kernel *k, size_t offset)
{
    return visum_ptx_op(&k->w, 'd', "ld.param.b64", "[args+%zu]", offset);
}

static reg slot_parameter(kernel *k, int slot, size_t field)
{
    return parameter(k,
                     offsetof(program_args, slots) + ((size_t)slot * 3 + field) * sizeof(int64_t));
}

static reg wide_op(kernel *k, const char *instruction, reg a, reg b)
{
    return visum_ptx_op(&k->w, 'd', instruction, "%s, %s", a.name, b.name);
}

static reg wide_by(kernel *k, const char *instruction, reg a, int64_t constant)
{
    return visum_ptx_op(&k->w, 'd', instruction, "%s, %" PRId64, a.name, constant);
}

static reg multiply_add(kernel *k, reg a, reg b, reg c)
{
    return visum_ptx_op(&k->w, 'd', "mad.lo.s64", "%s, %s, %s", a.name, b.name, c.name);
}

static void branch_if(kernel *k, const char *comparison, reg a, reg b, const char *label)
{
    visum_ptx_line(&k->w, "@%s bra %s;",
                   visum_ptx_op(&k->w, 'p', comparison, "%s, %s", a.name, b.name).name, label);
}

static void assign(kernel *k, reg to, reg from)
{
    visum_ptx_line(&k->w, "mov.b64 %s, %s;", to.name, from.name);
}

static reg row_address(kernel *k, int slot)
{
    const reg image =
        multiply_add(k, k->image, slot_parameter(k, slot, 2), slot_parameter(k, slot, 0));
    return multiply_add(k, k->y, slot_parameter(k, slot, 1), image);
}

static void find_pixels(kernel *k, reg x)
{
    for (int slot = 0; slot < PROGRAM_SLOTS; slot++)
        if (slot_is_used(k->w.code, slot))
            k->pixels[slot] =
                wide_op(k, "add.s64", row_address(k, slot),
                        wide_by(k, "mul.lo.s64", x, slot_pixel_bytes(k->w.code, slot)));
}

/* Loads or stores `count` words, one, two or four. */
static void move_words(kernel *k, bool stores, reg address, int offset, reg *words, int count)
{
    char list[80] = "";
    for (int i = 0; i < count; i++) {
        if (!stores)
            snprintf(words[i].name, sizeof words[i].name, "%%r%d", k->w.registers++);
        visum_append(list, sizeof list, "%s%s%s",
                     i           ? ", "
                     : count > 1 ? "{"
                                 : "",
                     words[i].name, count > 1 && i == count - 1 ? "}" : "");
    }
    const char *width = count == 4 ? ".v4" : count == 2 ? ".v2" : "";
    if (stores)
        visum_ptx_line(&k->w, "st.global%s.b32 [%s+%d], %s;", width, address.name, offset, list);
    else
        visum_ptx_line(&k->w, "ld.global%s.b32 %s, [%s+%d];", width, list, address.name, offset);
}

static void move_run(kernel *k, bool stores, int slot, reg *words)
{
    const int step = visum_program_access_bytes(k->w.code, slot);
    for (int offset = 0; offset < run_bytes(k->w.code, slot); offset += step)
        move_words(k, stores, k->pixels[slot], offset, words + offset / 4, step / 4);
}

static void load_run(kernel *k, int slot)
{
    const program *code = k->w.code;
    reg *words = k->words[slot];
    if (k->access == ACCESS_ALIGNED || code->slots[slot].is_written ||
        slot == visum_program_anchor(code)) {
        move_run(k, false, slot, words);
        return;
    }
    const int count = run_bytes(code, slot) / 4;
    const bool shifts = visum_element_size(code->slots[slot].type) < 4;
    const reg aligned = wide_by(k, "and.b64", k->pixels[slot], -4);
    for (int i = 0; i < count + shifts; i++)
        move_words(k, false, aligned, 4 * i, words + i, 1);
    const reg bits = visum_ptx_op(&k->w, 'r', "shl.b32", "%s, 3",
                                  visum_ptx_resize(&k->w, k->pixels[slot], false).name);
    for (int i = 0; shifts && i < count; i++)
        words[i] = visum_ptx_op(&k->w, 'r', "shf.r.wrap.b32", "%s, %s, %s", words[i].name,
                                words[i + 1].name, bits.name);
}

static reg load_element(kernel *k, const node *of)
{
    const visum_type type = k->w.code->slots[of->slot].type;
    char instruction[32];
    snprintf(instruction, sizeof instruction, "ld.global.%c%d", type_is_signed(type) ? 's' : 'u',
             8 * visum_element_size(type));
    const reg address =
        wide_by(k, "add.s64", k->pixels[of->slot], of->channel * visum_element_size(type));
    return visum_ptx_op(&k->w, is_wide(of) ? 'd' : 'r', instruction, "[%s]", address.name);
}

/* The selector that takes an element of one or two bytes from a word, and extends it: by its sign,
 * or by the upper bytes of the second word. */
static unsigned extension(int byte, int size, bool is_signed)
{
    const unsigned fill = is_signed ? 0x1111 * (8U + (unsigned)(byte + size - 1)) : 0x7654;
    return (fill & ~0U << 4 * size) | (unsigned)byte | (size == 2 ? (unsigned)byte + 1 : 0) << 4;
}

static reg extract(kernel *k, const node *of, int lane, uint32_t upper)
{
    const visum_type type = k->w.code->slots[of->slot].type;
    const int size = visum_element_size(type);
    const int byte = lane * (int)slot_pixel_bytes(k->w.code, of->slot) + (int)of->channel * size;
    const reg *word = &k->words[of->slot][byte / 4];
    if (size == 8)
        return visum_ptx_op(&k->w, 'd', "mov.b64", "{%s, %s}", word[0].name, word[1].name);
    if (size == 4)
        return type == VISUM_U32 ? visum_ptx_op(&k->w, 'd', "cvt.u64.u32", "%s", word->name)
                                 : *word;
    /* Products have a unit of their own, which integer nodes leave mostly idle. */
    if (type == VISUM_U8 && !upper)
        return visum_ptx_op(&k->w, 'r', "dp4a.u32.u32", "%s, 0x%x, 0", word->name,
                            1U << byte % 4 * 8);
    return visum_ptx_op(&k->w, 'r', "prmt.b32", "%s, 0x%x, 0x%x", word->name, upper,
                        extension(byte % 4, size, type_is_signed(type)));
}

/* Of a node in a run. A small unsigned element goes straight into the bits of 2^23, as a float. */
static reg compute_in_run(kernel *k, const node *of, reg x, int lane)
{
    const node *from = &k->w.code->nodes[of->operands[0]];
    if (of->op == OP_LOAD)
        return extract(k, of, lane, 0);
    if (of->op == OP_TO_REAL && of->kind == SINGLE && from->op == OP_LOAD &&
        node_within(from, 0, UINT16_MAX))
        return visum_ptx_op(&k->w, 'r', "sub.rn.f32", "%s, 0f4b000000",
                            extract(k, from, lane, 0x4b000000).name);
    return visum_ptx_node(&k->w, of, x, k->y);
}

/* Elements come in the order of their bytes, and lie in the range of their type. */
static void insert(kernel *k, reg *word, int byte, visum_type type, reg element)
{
    const int size = visum_element_size(type);
    if (size == 8) {
        word[0] = visum_ptx_resize(&k->w, element, false);
        word[1] = visum_ptx_resize(&k->w, wide_by(k, "shr.u64", element, 32), false);
    } else if (byte == 0) {
        *word = element;
    } else if (type == VISUM_U8) {
        *word = visum_ptx_op(&k->w, 'r', "mad.lo.u32", "%s, 0x%x, %s", element.name, 1U << byte * 8,
                             word->name);
    } else {
        const unsigned selector =
            size == 2 ? 0x5410 : (0x3210 & ~(15U << 4 * byte)) | 4U << 4 * byte;
        *word = visum_ptx_op(&k->w, 'r', "prmt.b32", "%s, %s, 0x%x", word->name, element.name,
                             selector);
    }
}

/* `lane` is the pixel's place in a run, or -1 for a pixel by itself. */
static void compute_pixel(kernel *k, reg x, int lane)
{
    const program *code = k->w.code;
    for (int32_t i = 0; i < code->node_count; i++) {
        const node *each = &code->nodes[i];
        if (!each->live || each->uniform)
            continue;
        k->w.values[i] = lane >= 0             ? compute_in_run(k, each, x, lane)
                         : each->op == OP_LOAD ? load_element(k, each)
                                               : visum_ptx_node(&k->w, each, x, k->y);
    }
    for (int i = 0; i < code->store_count; i++) {
        const int slot = code->stores[i].slot, size = visum_element_size(code->slots[slot].type);
        const reg element = visum_ptx_resize(&k->w, k->w.values[code->stores[i].node], size == 8);
        const int64_t byte =
            visum_max(lane, 0) * slot_pixel_bytes(code, slot) + code->stores[i].channel * size;
        if (lane >= 0)
            insert(k, &k->results[slot - FIRST_RESULT_SLOT][byte / 4], (int)byte % 4,
                   code->slots[slot].type, element);
        else
            visum_ptx_line(&k->w, "st.global.b%d [%s], %s;", 8 * size,
                           wide_by(k, "add.s64", k->pixels[slot], byte).name, element.name);
    }
}

/* Small integers are combined in 32 bits within a run. */
static reg fold_pixel(kernel *k, const fold *how, reg so_far, bool is_first)
{
    static const char *const instructions[] = {"add.s32", "min.s32", "max.s32"};
    const reg own = how->is_real || how->kind == FOLD_SUM ? k->w.values[how->node]
                                                          : visum_ptx_comparable(&k->w, how->node);
    const bool is_small =
        node_within(&k->w.code->nodes[how->node], INT32_MIN / LONGEST_RUN, INT32_MAX / LONGEST_RUN);
    if (is_first)
        return is_small ? own : visum_ptx_resize(&k->w, own, true);
    if (is_small)
        return visum_ptx_op(&k->w, 'r', instructions[how->kind], "%s, %s", so_far.name, own.name);
    return visum_ptx_combine(&k->w, how, so_far, visum_ptx_resize(&k->w, own, true));
}

static void write_item(kernel *k, reg x, bool is_run)
{
    const program *code = k->w.code;
    find_pixels(k, x);
    for (int slot = 0; is_run && slot < PROGRAM_SLOTS; slot++)
        if (code->slots[slot].is_read && code->slots[slot].channels)
            load_run(k, slot);
    reg folded[MAX_FOLDS] = {0};
    for (int lane = 0; lane < (is_run ? k->run : 1); lane++) {
        compute_pixel(k, wide_by(k, "add.s64", x, lane), is_run ? lane : -1);
        for (int i = 0; i < code->fold_count; i++)
            folded[i] = fold_pixel(k, &code->folds[i], folded[i], !lane);
    }
    for (int slot = FIRST_RESULT_SLOT; is_run && slot < PROGRAM_SLOTS; slot++)
        if (code->slots[slot].is_written)
            move_run(k, true, slot, k->results[slot - FIRST_RESULT_SLOT]);
    for (int i = 0; i < code->fold_count; i++)
        assign(k, k->totals[i],
               visum_ptx_combine(&k->w, &code->folds[i], k->totals[i],
                                 visum_ptx_resize(&k->w, folded[i], true)));
}

/* The pixels before a skewed row's first run: enough to align the anchor, and to leave a margin. */
static reg find_head(kernel *k)
{
    const int slot = visum_program_anchor(k->w.code),
              width = visum_program_access_bytes(k->w.code, slot);
    const int bytes = (int)slot_pixel_bytes(k->w.code, slot),
              unit = visum_min32(bytes & -bytes, width);
    /* Modulo 16, an odd number's cube is its inverse. */
    const int odd = bytes / (bytes & -bytes), period = width / unit;
    const reg units = wide_by(k, "shr.u64", row_address(k, slot), __builtin_ctz((unsigned)unit));
    const reg wanted = wide_by(
        k, "sub.s64", wide_by(k, "mul.lo.s64", units, -(int64_t)odd * odd * odd), SKEW_MARGIN);
    return wide_by(k, "add.s64", wide_by(k, "and.b64", wanted, period - 1), SKEW_MARGIN);
}

static void write_items(kernel *k)
{
    const reg width = parameter(k, offsetof(program_args, width));
    reg x = k->item;
    if (k->access != ACCESS_SPARSE) {
        const bool skewed = k->access == ACCESS_SKEWED;
        const reg head = skewed ? find_head(k) : visum_ptx_op(&k->w, 'd', "mov.b64", "0");
        const reg room = wide_by(
            k, "max.s64",
            wide_by(k, "sub.s64", wide_op(k, "sub.s64", width, head), skewed ? SKEW_MARGIN : 0), 0);
        const reg runs = wide_by(k, "shr.u64", room, __builtin_ctz((unsigned)k->run));
        branch_if(k, "setp.ge.s64", k->item, runs, "SINGLE");
        write_item(k, wide_op(k, "add.s64", head, wide_by(k, "mul.lo.s64", k->item, k->run)), true);
        visum_ptx_line(&k->w, "bra NEXT;\nSINGLE:");
        const reg single = wide_op(k, "sub.s64", k->item, runs);
        const reg after = wide_op(k, "add.s64", single, wide_by(k, "mul.lo.s64", runs, k->run));
        const reg is_before =
            visum_ptx_op(&k->w, 'p', "setp.lt.s64", "%s, %s", single.name, head.name);
        x = visum_ptx_op(&k->w, 'd', "selp.b64", "%s, %s, %s", single.name, after.name,
                         is_before.name);
    }
    branch_if(k, "setp.ge.s64", x, width, "NEXT");
    write_item(k, x, false);
}

static reg shuffle(kernel *k, reg from, int lanes)
{
    const reg halves[] = {visum_ptx_resize(&k->w, from, false),
                          visum_ptx_resize(&k->w, wide_by(k, "shr.u64", from, 32), false)};
    reg moved[2];
    for (int i = 0; i < 2; i++)
        moved[i] = visum_ptx_op(&k->w, 'r', "shfl.sync.bfly.b32", "%s, %d, 31, 0xffffffff",
                                halves[i].name, lanes);
    return visum_ptx_op(&k->w, 'd', "mov.b64", "{%s, %s}", moved[0].name, moved[1].name);
}

/* Over groups of `width` lanes. */
static reg fold_lanes(kernel *k, const fold *how, reg total, int width)
{
    for (int lanes = width / 2; lanes; lanes /= 2)
        total = visum_ptx_combine(&k->w, how, total, shuffle(k, total, lanes));
    return total;
}

/* Only the block's first thread goes on, with the totals of all. */
static void fold_block(kernel *k, reg thread)
{
    enum { WARPS = PROGRAM_THREADS / 32 };
    const program *code = k->w.code;
    visum_ptx_line(&k->w, ".shared .align 8 .b64 of_warps[%d];", code->fold_count * WARPS);
    const reg shared = visum_ptx_op(&k->w, 'd', "mov.u64", "of_warps");
    const reg own =
        wide_op(k, "add.s64", shared, wide_by(k, "shl.b64", wide_by(k, "shr.u64", thread, 5), 3));
    const reg leads_warp =
        visum_ptx_op(&k->w, 'p', "setp.eq.s64", "%s, 0", wide_by(k, "and.b64", thread, 31).name);
    for (int i = 0; i < code->fold_count; i++)
        visum_ptx_line(&k->w, "@%s st.shared.b64 [%s+%d], %s;", leads_warp.name, own.name,
                       8 * WARPS * i, fold_lanes(k, &code->folds[i], k->totals[i], 32).name);
    visum_ptx_line(&k->w, "bar.sync 0;\n@%s ret;",
                   visum_ptx_op(&k->w, 'p', "setp.ge.s64", "%s, 32", thread.name).name);

    const reg other = wide_op(k, "add.s64", shared,
                              wide_by(k, "shl.b64", wide_by(k, "and.b64", thread, WARPS - 1), 3));
    for (int i = 0; i < code->fold_count; i++)
        k->totals[i] = fold_lanes(
            k, &code->folds[i],
            visum_ptx_op(&k->w, 'd', "ld.shared.b64", "[%s+%d]", other.name, 8 * WARPS * i), WARPS);
    visum_ptx_line(&k->w, "@!%s ret;", leads_warp.name);
}

static reg word_address(kernel *k, size_t array_parameter, reg index)
{
    return wide_op(k, "add.s64", parameter(k, array_parameter), wide_by(k, "shl.b64", index, 3));
}

/* The fold's number among those of the whole batch. */
static reg fold_number(kernel *k, int index)
{
    return wide_by(k, "add.s64", wide_by(k, "mul.lo.s64", k->image, k->w.code->fold_count), index);
}

/* A tally counts its arrivals in its top bits. The last block to arrive stores the result, and
 * clears the tally. */
static void add_to_tally(kernel *k, int index)
{
    const fold *how = &k->w.code->folds[index];
    const int64_t arrival = (int64_t)1 << TALLY_BITS;
    const reg tally = word_address(k, offsetof(program_args, tallies), fold_number(k, index));
    const reg own = wide_by(k, "add.s64", k->totals[index], arrival);
    const reg total =
        wide_op(k, "add.s64", own,
                visum_ptx_op(&k->w, 'd', "atom.global.add.u64", "[%s], %s", tally.name, own.name));
    const reg arrivals = wide_by(k, "shr.u64", total, TALLY_BITS);
    const reg is_last = visum_ptx_op(&k->w, 'p', "setp.eq.s64", "%s, %s", arrivals.name,
                                     parameter(k, offsetof(program_args, parts)).name);
    const reg result = wide_by(k, "add.s64", row_address(k, FIRST_RESULT_SLOT + how->output),
                               8 * (k->w.code->key.first_channel + how->channel));
    visum_ptx_line(&k->w, "@%s st.global.b64 [%s], %s;", is_last.name, result.name,
                   wide_by(k, "and.b64", total, arrival - 1).name);
    visum_ptx_line(&k->w, "@%s st.global.b64 [%s], 0;", is_last.name, tally.name);
}

/* `block` counts within the image. */
static void write_totals(kernel *k, reg block)
{
    const program *code = k->w.code;
    if (program_may_tally(code)) {
        branch_if(k, "setp.eq.s64", parameter(k, offsetof(program_args, tallies)), (reg){"0"},
                  "PARTIALS");
        for (int i = 0; i < code->result_folds; i++)
            add_to_tally(k, i);
        visum_ptx_line(&k->w, "ret;\nPARTIALS:");
    }
    for (int i = 0; i < code->fold_count; i++) {
        const reg index =
            multiply_add(k, fold_number(k, i), parameter(k, offsetof(program_args, parts)), block);
        visum_ptx_line(&k->w, "st.global.b64 [%s], %s;",
                       word_address(k, offsetof(program_args, partials), index).name,
                       k->totals[i].name);
    }
}

/* Of a number below 2^31, whose quotient is then that of a divisor held to 2^31 too. */
static void divide(kernel *k, reg number32, reg divisor, reg *quotient, reg *rest)
{
    const reg by = visum_ptx_resize(&k->w, wide_by(k, "min.s64", divisor, (int64_t)1 << 31), false);
    const reg whole_part = visum_ptx_op(&k->w, 'r', "div.u32", "%s, %s", number32.name, by.name);
    *quotient = visum_ptx_resize(&k->w, whole_part, true);
    *rest = wide_op(k, "sub.s64", visum_ptx_resize(&k->w, number32, true),
                    wide_op(k, "mul.lo.s64", *quotient, divisor));
}

static void compute_uniforms(kernel *k)
{
    const program *code = k->w.code;
    find_pixels(k, k->item); /* for the images of one pixel, whose strides are 0 */
    for (int32_t i = 0; i < code->node_count; i++) {
        const node *each = &code->nodes[i];
        if (each->live && each->uniform)
            k->w.values[i] = each->op == OP_LOAD ? load_element(k, each)
                                                 : visum_ptx_node(&k->w, each, k->item, k->y);
    }
}

static void write_body(kernel *k)
{
    const program *code = k->w.code;
    const reg per_row = parameter(k, offsetof(program_args, items_per_row));
    reg block;
    divide(k, visum_ptx_op(&k->w, 'r', "mov.u32", "%%ctaid.x"),
           parameter(k, offsetof(program_args, blocks_per_image)), &k->image, &block);
    const reg own = visum_ptx_resize(&k->w, visum_ptx_op(&k->w, 'r', "mov.u32", "%%tid.x"), true);
    const reg thread = wide_op(k, "add.s64", wide_by(k, "mul.lo.s64", block, PROGRAM_THREADS), own);
    divide(k, visum_ptx_resize(&k->w, thread, false), per_row, &k->y, &k->item);
    compute_uniforms(k);
    for (int i = 0; i < code->fold_count; i++)
        k->totals[i] =
            visum_ptx_op(&k->w, 'd', "mov.b64", "0x%" PRIx64,
                         (uint64_t)fold_start(code->folds[i].kind, code->folds[i].is_real).whole);

    visum_ptx_line(&k->w, "ITEM:\n.pragma \"nounroll\";");
    branch_if(k, "setp.ge.s64", k->y, parameter(k, offsetof(program_args, height)), "DONE");
    write_items(k);
    visum_ptx_line(&k->w, "NEXT:");
    assign(k, k->y, wide_op(k, "add.s64", k->y, parameter(k, offsetof(program_args, step_rows))));
    assign(k, k->item,
           wide_op(k, "add.s64", k->item, parameter(k, offsetof(program_args, step_items))));
    branch_if(k, "setp.lt.s64", k->item, per_row, "ITEM");
    assign(k, k->y, wide_by(k, "add.s64", k->y, 1));
    assign(k, k->item, wide_op(k, "sub.s64", k->item, per_row));
    visum_ptx_line(&k->w, "bra ITEM;\nDONE:");
    if (!code->fold_count)
        return;
    fold_block(k, own);
    write_totals(k, block);
}

static char *wrap_body(const kernel *k, const char *body)
{
    const size_t size =
        offsetof(program_args, scalars) + (size_t)k->w.code->scalar_count * sizeof(number);
    char *text = NULL;
    const int length =
        asprintf(&text,
                 ".version 6.3\n.target sm_61\n.address_size 64\n"
                 ".visible .entry expression(.param .align 8 .b8 args[%zu])\n.maxntid %d, 1, 1\n{\n"
                 ".reg .b32 %%r<%d>;\n.reg .b64 %%d<%d>;\n.reg .pred %%p<%d>;\n%sret;\n}\n",
                 size, PROGRAM_THREADS, k->w.registers, k->w.registers, k->w.registers, body);
    return length < 0 ? NULL : text;
}

char *visum_program_ptx(const program *code, access_kind access)
{
    kernel *k = calloc(1, sizeof *k);
    reg *values = calloc((size_t)code->node_count, sizeof *values);
    char *text = NULL;
    if (k && values) {
        k->w = (writer){calloc(1, 1), 0, 1, code, 0, values};
        k->access = access;
        k->run = code->run_length;
        write_body(k);
        text = k->w.text ? wrap_body(k, k->w.text) : NULL;
        free(k->w.text);
    }
    free(values);
    free(k);
    return text;
}
