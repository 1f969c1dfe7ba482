#include "counters/rules.h"

/* clang-format off */
static const struct rules families[] = {
    /* version line  banks  wide reads                shared  scalar registers */
    {       0,   64,    32, {0, 1, 2, 3, 1, 0, 3, 2},    512,    800}, /* up to CDNA 2 */
    {   90400,  128,    32, {0, 1, 2, 3, 1, 0, 3, 2},    512,    800}, /* CDNA 3 */
    {   90500,  128,    64, {0, 1, 1, 0, 1, 0, 0, 1},   1280,    800}, /* CDNA 4 */
    {  100000,  128,    32, {0, 1, 2, 3, 1, 0, 3, 2},    512,      0}, /* RDNA up to 3.5 */
    {  120000,  128,    32, {0, 0, 1, 1, 2, 2, 3, 3},    512,      0}, /* RDNA 4 */
};
/* clang-format on */

const struct rules *rules_of_chip(const struct chip *chip)
{
    size_t i = sizeof(families) / sizeof(*families) - 1;

    while (families[i].first_version > chip->version)
        i--;
    return &families[i];
}
