#include "hip-run/check/junit_xml.h"

#include <libxml/tree.h>

static void set_text(xmlNode *node, const char *name, const char *text)
{
    if (*text)
        xmlNewProp(node, BAD_CAST name, BAD_CAST text);
}

static void set_number(xmlNode *node, const char *name, long long number)
{
    char text[24];

    snprintf(text, sizeof(text), "%lld", number);
    set_text(node, name, text);
}

static void set_totals(xmlNode *node, const struct junit_case *cases, size_t count)
{
    long long totals[JUNIT_OUTCOME_COUNT] = {0};

    for (size_t i = 0; i < count; i++)
        totals[cases[i].outcome]++;
    set_text(node, "name", "hip-check");
    set_number(node, "tests", (long long)count);
    set_number(node, "failures", totals[JUNIT_FAILURE]);
    set_number(node, "errors", totals[JUNIT_ERROR]);
    set_number(node, "skipped", totals[JUNIT_SKIPPED]);
}

static void add_case(xmlNode *suite, const struct junit_case *test)
{
    static const char *const elements[JUNIT_OUTCOME_COUNT] = {"system-out", "failure", "error", "skipped"};
    xmlNode *node = xmlNewChild(suite, NULL, BAD_CAST "testcase", NULL);

    set_text(node, "name", test->name);
    set_text(node, "classname", "hip-check");
    set_text(node, "file", test->file);
    if (test->line > 0)
        set_number(node, "line", test->line);
    if (test->outcome == JUNIT_PASSED && !*test->text)
        return;

    xmlNode *outcome = xmlNewTextChild(node, NULL, BAD_CAST elements[test->outcome], BAD_CAST test->text);
    if (test->outcome != JUNIT_PASSED)
        set_text(outcome, "message", test->message);
    if (test->outcome == JUNIT_FAILURE)
        set_text(outcome, "type", test->kind);
}

bool junit_xml_write(const struct junit_case *cases, size_t count, FILE *file)
{
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *root = xmlNewDocNode(document, NULL, BAD_CAST "testsuites", NULL);
    xmlNode *suite = xmlNewChild(root, NULL, BAD_CAST "testsuite", NULL);
    xmlChar *text = NULL;
    int size = 0;

    xmlDocSetRootElement(document, root);
    set_totals(root, cases, count);
    set_totals(suite, cases, count);
    for (size_t i = 0; i < count; i++)
        add_case(suite, &cases[i]);
    xmlDocDumpFormatMemoryEnc(document, &text, &size, "UTF-8", 1);
    xmlFreeDoc(document);
    if (!text)
        return false;
    fwrite(text, 1, size, file);
    xmlFree(text);
    return true;
}
