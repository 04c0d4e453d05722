#include "ops/detect/xml.h"

#include <expat.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/status.h"
#include "core/system.h"

void visum_free_xml(xml_document *document)
{
    free(document->root);
    free(document->strings);
}

enum { MAX_ELEMENTS = 2000000 };

typedef struct builder {
    XML_Parser parser;
    xml_element *first, *free, *end;
    xml_element *open, *closed; /* the latter is the last child of the former, or NULL */
    char *strings, *strings_end;
    bool is_full;
} builder;

static bool has_room(builder *tree, size_t elements, size_t bytes)
{
    tree->is_full |= elements > (size_t)(tree->end - tree->free) ||
                     bytes > (size_t)(tree->strings_end - tree->strings);
    if (tree->is_full)
        XML_StopParser(tree->parser, XML_FALSE);
    return !tree->is_full;
}

/* The strings start as zeros, so stepping over one ends a string. */
static void open_element(void *context, const char *name, const char **attributes)
{
    builder *tree = context;
    const size_t length = strlen(name);
    (void)attributes;
    if (!has_room(tree, 1, length + 2))
        return;
    xml_element *element = tree->free++;
    *element = (xml_element){memcpy(tree->strings + 1, name, length + 1),
                             tree->strings + length + 2, .parent = tree->open,
                             .line = (int32_t)XML_GetCurrentLineNumber(tree->parser)};
    tree->strings += length + 2;
    if (tree->open) {
        *(tree->closed ? &tree->closed->next : &tree->open->child) = element;
        tree->open->children++;
    }
    tree->open = element;
    tree->closed = NULL;
}

static void close_element(void *context, const char *name)
{
    builder *tree = context;
    (void)name;
    if (tree->is_full)
        return;
    tree->closed = tree->open;
    tree->open = tree->open->parent;
}

static void add_text(void *context, const char *text, int length)
{
    builder *tree = context;
    if (tree->closed || !has_room(tree, 0, (size_t)length))
        return;
    memcpy(tree->strings, text, (size_t)length);
    tree->strings += length;
}

/* OpenCV takes anything in a comment, and its own files have had runs of dashes and Latin-1 there.
 * It also takes space before the declaration. XML allows none of that. */
static void blank_out(char *text, size_t size, const char *opening, const char *closing)
{
    const char *end = text + size;
    while ((text = visum_find_bytes(text, (size_t)(end - text), opening, strlen(opening)))) {
        const char *inside = text + strlen(opening),
                   *last =
                       visum_find_bytes(inside, (size_t)(end - inside), closing, strlen(closing));
        if (!last)
            return;
        for (last += strlen(closing); text < last; text++)
            if (*text != '\n' && *text != '\r')
                *text = ' ';
    }
}

visum_status visum_parse_xml(xml_document *document, char *text, size_t size, const char *name)
{
    size_t elements = 1;
    blank_out(text, size, "<!--", "-->");
    blank_out(text, size, "<?xml", "?>");
    for (size_t i = 0; i < size && elements < MAX_ELEMENTS; i++)
        elements += text[i] == '<';
    *document = (xml_document){visum_new(elements * sizeof(xml_element)), visum_new(2 * size + 1)};
    builder tree = {XML_ParserCreate(NULL), document->root, document->root, NULL,
                    .strings = document->strings};
    visum_status status = VISUM_OK;
    if (tree.parser && document->root && document->strings) {
        tree.end = tree.first + elements;
        tree.strings_end = tree.strings + 2 * size;
        XML_SetUserData(tree.parser, &tree);
        XML_SetElementHandler(tree.parser, open_element, close_element);
        XML_SetCharacterDataHandler(tree.parser, add_text);
        if (XML_Parse(tree.parser, text, (int)size, XML_TRUE) != XML_STATUS_OK)
            status = VISUM_FAIL(tree.is_full ? VISUM_ERROR_LIMIT : VISUM_ERROR_FORMAT,
                                "%s, line %lu: %s (%s)", name,
                                (unsigned long)XML_GetCurrentLineNumber(tree.parser),
                                tree.is_full ? "it holds more than any cascade may"
                                : tree.open  ? "the XML is cut short or damaged"
                                             : "it is not XML",
                                XML_ErrorString(XML_GetErrorCode(tree.parser)));
    } else {
        status = VISUM_FAIL(VISUM_ERROR_OUT_OF_MEMORY, "%s: there is no memory to read it", name);
    }
    XML_ParserFree(tree.parser);
    return status;
}
