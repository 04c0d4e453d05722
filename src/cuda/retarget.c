#include "cuda/retarget.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/status.h"

typedef struct rewrite {
    const char *from, *to;
} rewrite;

static const rewrite rewrites[] = {
    {".version 6.", ".version 7.8 //"},
    {".version 7.", ".version 7.8 //"},
    {".target ", ".target sm_90 //"},
    /* A kernel first waits for the one before it. With up to 8 blocks to a multiprocessor, it then
     * lets the next get ready. Beside more, the next one's blocks would crowd onto the
     * multiprocessors that end first. */
    {"\n{\n", "\n{\ngriddepcontrol.wait;\n"
              "{ .reg .b32 blocks, few; .reg .pred is_small;\n"
              "mov.b32 blocks, %nctaid.x; mov.b32 few, %nsmid; shl.b32 few, few, 3;\n"
              "setp.le.u32 is_small, blocks, few; @is_small griddepcontrol.launch_dependents; }\n"},
    /* The compiler may move a load of constant memory ahead of that wait. */
    {"ld.global.nc.", "ld.global."},
    /* A primitive's newer instruction, which skips its older ones or overwrites their result. */
    {"//sm_90 ", ""}};

static char *replace_all(const char *text, rewrite rule)
{
    const size_t from_size = strlen(rule.from), to_size = strlen(rule.to);
    size_t size = strlen(text) + 1;
    for (const char *found = text; (found = strstr(found, rule.from)); found += from_size)
        size += to_size;
    char *result = visum_new(size), *end = result;
    if (!result)
        return NULL;
    for (const char *found; (found = strstr(text, rule.from)); text = found + from_size) {
        memcpy(end, text, (size_t)(found - text));
        end += found - text;
        memcpy(end, rule.to, to_size);
        end += to_size;
    }
    memcpy(end, text, strlen(text) + 1);
    return result;
}

char *visum_retarget_ptx(const char *ptx)
{
    char *text = replace_all(ptx, rewrites[0]);
    for (int i = 1; text && i < VISUM_COUNT(rewrites); i++) {
        char *before = text;
        text = replace_all(before, rewrites[i]);
        free(before);
    }
    return text;
}
