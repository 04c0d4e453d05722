/* OpenCV's two formats of cascade. A reader keeps its first error, and then gives harmless values,
 * so the code is straight. Lists are counted: like OpenCV, we ignore the counts that a file states.
 */
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/status.h"
#include "core/system.h"
#include "ops/detect/model.h"
#include "ops/detect/xml.h"

typedef struct reader {
    cascade_model *model;
    const char *name;
    visum_status status;
    model_node *features; /* of the new format */
    int32_t feature_count;
} reader;

/* A tree as it is written. Its steps are indices, or LEAF. */
typedef struct loose_tree {
    const xml_element *source;
    int32_t count;
    model_node nodes[MAX_TREE_NODES];
} loose_tree;

enum { LEAF = -1 };

static const xml_element absent = {"", ""};

VISUM_PRINTF(4, 5)
static void refuse(reader *in, visum_status status, int32_t line, const char *format, ...)
{
    char reason[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (in->status >= 0)
        in->status = VISUM_FAIL(status, "%s, line %d: %s", in->name, line, reason);
}

static const xml_element *find_child(const xml_element *parent, const char *name)
{
    const xml_element *child = parent->child;
    while (child && strcmp(child->name, name) != 0)
        child = child->next;
    return child;
}

static const xml_element *need_child(reader *in, const xml_element *parent, const char *name)
{
    const xml_element *child = find_child(parent, name);
    if (!child)
        refuse(in, VISUM_ERROR_FORMAT, parent->line, "<%.40s> lacks <%s>", parent->name, name);
    return child ? child : &absent;
}

/* That an element has from 1 to `most` of something. */
static bool check_count(reader *in, const xml_element *list, int32_t count, int32_t most,
                        const char *what)
{
    if (count < 1 || count > most)
        refuse(in, count < 1 ? VISUM_ERROR_FORMAT : VISUM_ERROR_LIMIT, list->line,
               "there are %d %s; there must be from 1 to %d", count, what, most);
    return in->status >= 0;
}

/* A place in an element's text. */
typedef struct cursor {
    const xml_element *element;
    const char *at;
    int32_t line;
} cursor;

static cursor start_of(const xml_element *element)
{
    return (cursor){element, element->text, element->line};
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static bool has_more(cursor *text)
{
    for (; is_space(*text->at); text->at++)
        text->line += *text->at == '\n';
    return *text->at;
}

static double next_number(reader *in, cursor *text)
{
    char *end = NULL;
    if (!has_more(text))
        refuse(in, VISUM_ERROR_FORMAT, text->line, "<%.40s> has too few numbers",
               text->element->name);
    const double number = visum_parse_real(text->at, &end);
    if (end == text->at || (*end && !is_space(*end)) || !(fabs(number) <= FLT_MAX))
        refuse(in, VISUM_ERROR_FORMAT, text->line, "'%.*s' is not a finite number",
               (int)fmin((double)strcspn(text->at, " \t\r\n"), 40), text->at);
    text->at = in->status < 0 ? "" : end;
    return in->status < 0 ? 0 : number;
}

static int64_t next_whole(reader *in, cursor *text, const char *what, int64_t least, int64_t most)
{
    const double number = next_number(in, text);
    if (number < (double)least || number > (double)most || number != floor(number))
        refuse(in, VISUM_ERROR_FORMAT, text->line,
               "%s is %.10g; it must be a whole number from %lld to %lld", what, number,
               (long long)least, (long long)most);
    return in->status < 0 ? 0 : (int64_t)number;
}

static void finish_text(reader *in, cursor *text)
{
    if (has_more(text))
        refuse(in, VISUM_ERROR_FORMAT, text->line, "<%.40s> has too many numbers",
               text->element->name);
}

static float only_number(reader *in, const xml_element *element)
{
    cursor text = start_of(element);
    const float number = (float)next_number(in, &text);
    finish_text(in, &text);
    return number;
}

static bool says(const xml_element *element, const char *word)
{
    char said[16] = "";
    return sscanf(element->text, " %15s", said) == 1 && strcmp(said, word) == 0;
}

static feature_rect read_rect(reader *in, const xml_element *element, bool is_tilted)
{
    const visum_size window = in->model->window;
    const int32_t cells = in->model->is_lbp ? 3 : 1;
    cursor text = start_of(element);
    int32_t numbers[4];
    for (int i = 0; i < 4; i++)
        numbers[i] = (int32_t)next_whole(in, &text, "a rectangle's number", -1000000, 1000000);
    const feature_rect rect = {numbers[0], numbers[1], numbers[2], numbers[3],
                               in->model->is_lbp ? 0 : (float)next_number(in, &text)};
    finish_text(in, &text);
    if (rect.width < 0 || rect.height < 0 || rect.y < 0 || rect.x < (is_tilted ? rect.height : 0) ||
        rect.x + cells * rect.width > window.width ||
        rect.y + cells * rect.height + (is_tilted ? rect.width : 0) > window.height)
        refuse(in, VISUM_ERROR_FORMAT, element->line,
               "the %s (%d, %d, %d, %d) lies outside the %dx%d window",
               is_tilted   ? "tilted rectangle"
               : cells > 1 ? "grid of the rectangle"
                           : "rectangle",
               rect.x, rect.y, rect.width, rect.height, window.width, window.height);
    return rect;
}

static model_node read_feature(reader *in, const xml_element *feature)
{
    const xml_element *tilted = find_child(feature, "tilted");
    model_node node = {.is_tilted = !in->model->is_lbp && tilted && only_number(in, tilted) != 0};
    if (in->model->is_lbp) {
        node.rects[0] = read_rect(in, need_child(in, feature, "rect"), false);
        return node;
    }
    const xml_element *rects = need_child(in, feature, "rects"), *rect = rects->child;
    for (int i = 0; check_count(in, rects, rects->children, 3, "rectangles") && rect;
         i++, rect = rect->next)
        node.rects[i] = read_rect(in, rect, node.is_tilted);
    return node;
}

static void read_old_tree(reader *in, loose_tree *tree, const xml_element *source)
{
    static const char *const names[2][2] = {{"left_val", "left_node"}, {"right_val", "right_node"}};
    *tree = (loose_tree){source};
    for (const xml_element *element = source->child;
         check_count(in, source, source->children, MAX_TREE_NODES, "nodes in a tree") && element;
         element = element->next) {
        model_node *node = &tree->nodes[tree->count++];
        *node = read_feature(in, need_child(in, element, "feature"));
        node->threshold = only_number(in, need_child(in, element, "threshold"));
        for (int side = 0; side < 2; side++) {
            const xml_element *child = find_child(element, names[side][1]);
            cursor text = start_of(child ? child : &absent);
            node->steps[side] =
                child ? (int32_t)next_whole(in, &text, "a node's index", 0, source->children - 1)
                      : LEAF;
            node->leaves[side] =
                child ? 0 : only_number(in, need_child(in, element, names[side][0]));
        }
    }
}

static int32_t count_numbers(const xml_element *element)
{
    int32_t count = 0;
    for (const char *at = element->text; *at; at++)
        count += !is_space(*at) && (!at[1] || is_space(at[1]));
    return count;
}

/* A child of 0 or less is a leaf, and others are nodes. */
static void read_new_tree(reader *in, loose_tree *tree, const xml_element *source)
{
    const xml_element *nodes = need_child(in, source, "internalNodes"),
                      *leaves = need_child(in, source, "leafValues");
    const int32_t each = in->model->is_lbp ? 11 : 4, leaf_count = count_numbers(leaves);
    float values[MAX_TREE_NODES + 1] = {0};
    tree->source = nodes;
    tree->count = (count_numbers(nodes) + each - 1) / each;
    if (!check_count(in, nodes, tree->count, MAX_TREE_NODES, "nodes in a tree") ||
        !check_count(in, leaves, leaf_count, MAX_TREE_NODES + 1, "leaves in a tree"))
        return;
    cursor text = start_of(leaves);
    for (int32_t i = 0; i < leaf_count; i++)
        values[i] = (float)next_number(in, &text);
    text = start_of(nodes);
    for (model_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        int32_t children[2];
        for (int side = 0; side < 2; side++)
            children[side] =
                (int32_t)next_whole(in, &text, "a child's index", 1 - leaf_count, tree->count - 1);
        *node = in->features[next_whole(in, &text, "a feature's index", 0, in->feature_count - 1)];
        for (int side = 0; side < 2; side++) {
            node->steps[side] = children[side] > 0 ? children[side] : LEAF;
            node->leaves[side] = children[side] > 0 ? 0 : values[-children[side]];
        }
        for (int i = 0; i < 8 && in->model->is_lbp; i++)
            node->subset[i] =
                (uint32_t)next_whole(in, &text, "a word of a subset", INT32_MIN, UINT32_MAX);
        node->threshold = in->model->is_lbp ? 0 : (float)next_number(in, &text);
    }
}

/* Places the nodes so that each comes before its children. Returns how many that can be done for.
 */
static int32_t order_nodes(const loose_tree *tree, int32_t *places)
{
    int32_t parents[MAX_TREE_NODES] = {0}, placed = 0;
    for (int32_t i = 0; i < tree->count; i++) {
        places[i] = -1;
        for (int side = 0; side < 2; side++)
            if (tree->nodes[i].steps[side] != LEAF)
                parents[tree->nodes[i].steps[side]]++;
    }
    /* The root must come first. */
    for (int32_t i = parents[0] ? tree->count : 0; i < tree->count; i++) {
        if (places[i] >= 0 || parents[i])
            continue;
        places[i] = placed++;
        for (int side = 0; side < 2; side++)
            if (tree->nodes[i].steps[side] != LEAF)
                parents[tree->nodes[i].steps[side]]--;
        i = 0;
    }
    return placed;
}

static void add_tree(reader *in, const loose_tree *tree)
{
    cascade_model *model = in->model;
    int32_t places[MAX_TREE_NODES];
    if (in->status < 0 ||
        !check_count(in, tree->source, model->node_count + tree->count, MAX_NODES, "nodes"))
        return;
    if (order_nodes(tree, places) < tree->count) {
        refuse(in, VISUM_ERROR_FORMAT, tree->source->line, "the tree has a cycle");
        return;
    }
    for (int32_t i = 0; i < tree->count; i++) {
        model_node *node = &model->nodes[model->node_count + places[i]];
        *node = tree->nodes[i];
        for (int side = 0; side < 2; side++)
            node->steps[side] =
                node->steps[side] == LEAF ? 0 : places[node->steps[side]] - places[i];
    }
    model->node_count += tree->count;
    model->roots[++model->tree_count] = model->node_count;
}

/* As in OpenCV 4, the old format's stages are one chain, whatever their <parent> and <next>. */
static void read_stages(reader *in, const xml_element *stages, bool is_old)
{
    cascade_model *model = in->model;
    loose_tree *tree = visum_new(sizeof *tree);
    model->stages = visum_new(MAX_STAGES * sizeof *model->stages);
    model->roots = visum_new((MAX_NODES + 1) * sizeof *model->roots);
    model->nodes = visum_new(MAX_NODES * sizeof *model->nodes);
    if (!tree || !model->stages || !model->roots || !model->nodes) {
        in->status = VISUM_ERROR_OUT_OF_MEMORY;
        free(tree);
        return;
    }
    for (const xml_element *stage = stages->child;
         check_count(in, stages, stages->children, MAX_STAGES, "stages") && stage;
         stage = stage->next) {
        const xml_element *trees = need_child(in, stage, is_old ? "trees" : "weakClassifiers");
        /* OpenCV's margin, so that the sample that set a threshold still passes. */
        model->stages[model->stage_count++] = (model_stage){
            model->tree_count, trees->children,
            only_number(in, need_child(in, stage, is_old ? "stage_threshold" : "stageThreshold")) -
                1e-5F};
        for (const xml_element *source = trees->child;
             check_count(in, trees, trees->children, MAX_NODES, "trees in a stage") && source;
             source = source->next) {
            (is_old ? read_old_tree : read_new_tree)(in, tree, source);
            add_tree(in, tree);
        }
    }
    free(tree);
}

static void read_window(reader *in, cursor *width, cursor *height)
{
    const int32_t across = (int32_t)next_whole(in, width, "the window's width", 3, INT32_MAX);
    const int32_t down = (int32_t)next_whole(in, height, "the window's height", 3, INT32_MAX);
    in->model->window = (visum_size){across, down};
    if (across > VISUM_MAX_CASCADE_WINDOW || down > VISUM_MAX_CASCADE_WINDOW)
        refuse(in, VISUM_ERROR_LIMIT, width->line, "the window is %dx%d; a side may have %d pixels",
               across, down, VISUM_MAX_CASCADE_WINDOW);
}

static void read_new_format(reader *in, const xml_element *cascade)
{
    const xml_element *type = need_child(in, cascade, "featureType"),
                      *stage_type = need_child(in, cascade, "stageType");
    in->model->is_lbp = says(type, "LBP");
    if (!in->model->is_lbp && !says(type, "HAAR"))
        refuse(in, VISUM_ERROR_FORMAT, type->line,
               "%s; only HAAR and LBP are supported, as in OpenCV 4",
               says(type, "HOG") ? "this is a HOG cascade" : "the featureType is unknown");
    if (!says(stage_type, "BOOST"))
        refuse(in, VISUM_ERROR_FORMAT, stage_type->line, "the stageType must be BOOST");
    cursor width = start_of(need_child(in, cascade, "width")),
           height = start_of(need_child(in, cascade, "height"));
    read_window(in, &width, &height);
    const xml_element *features = need_child(in, cascade, "features");
    if (!check_count(in, features, features->children, MAX_NODES, "features"))
        return;
    in->features = visum_new((size_t)features->children * sizeof *in->features);
    if (!in->features) {
        in->status = VISUM_ERROR_OUT_OF_MEMORY;
        return;
    }
    for (const xml_element *feature = features->child; feature; feature = feature->next)
        in->features[in->feature_count++] = read_feature(in, feature);
    read_stages(in, need_child(in, cascade, "stages"), false);
    free(in->features);
}

static void read_document(reader *in, const xml_element *root)
{
    const xml_element *cascade = root->child;
    if (strcmp(root->name, "opencv_storage") != 0 || !cascade || !find_child(cascade, "stages")) {
        refuse(in, VISUM_ERROR_FORMAT, root->line, "this XML is not one of OpenCV's cascades");
    } else if (find_child(cascade, "size") && !find_child(cascade, "featureType")) {
        cursor size = start_of(find_child(cascade, "size"));
        read_window(in, &size, &size);
        read_stages(in, find_child(cascade, "stages"), true);
    } else {
        read_new_format(in, cascade);
    }
}

visum_status visum_parse_cascade(cascade_model *model, char *text, size_t size, const char *name)
{
    xml_document document;
    reader in = {model, name, visum_parse_xml(&document, text, size, name)};
    if (in.status >= 0)
        read_document(&in, document.root);
    visum_free_xml(&document);
    return in.status;
}
