/* An XML document as a tree of elements, each with its line. */
#ifndef VISUM_OPS_DETECT_XML_H
#define VISUM_OPS_DETECT_XML_H

#include <stddef.h>

#include <visum/base.h>

typedef struct xml_element {
    const char *name, *text; /* what stands before its first child */
    struct xml_element *child, *next, *parent;
    int32_t line, children;
} xml_element;

typedef struct xml_document {
    xml_element *root;
    char *strings;
} xml_document;

/* It changes the text. `name` is for messages. Free the document even after a failure. */
visum_status visum_parse_xml(xml_document *document, char *text, size_t size, const char *name);
void visum_free_xml(xml_document *document);

#endif
