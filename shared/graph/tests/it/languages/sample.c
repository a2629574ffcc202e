#include <stdio.h>
#include "cart.h"

#define LIMIT 10
#define TWICE(x) ((x) * 2)

/* Holds items. */
typedef struct {
    item_t *items;
    int (*compare)(int left);
} cart_t;

enum state { OPEN, PAID };
static int count = 0;
char *describe(const cart_t *cart);

int add(cart_t *cart, struct item item) {
    int size = TWICE(cart->size);
    struct row row = { .key = item.key };
    cart->size = size;
    count++;
    return save(&row, LIMIT);
}
