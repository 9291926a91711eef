/* A condition is a guard only for an access that depends on the condition's variables. */
int table[4];
unsigned checked_index, other_index;

static int read_checked_element(void) { return table[checked_index]; }
static int read_other_element(void) { return table[other_index]; }

int guards_access(void) {
    return checked_index < 4 && read_checked_element(); //= given checked_index=4 other_index=4: mbvc 0 is covered guard
}
int guards_no_access(void) {
    return checked_index < 4 && read_other_element(); //= given checked_index=4 other_index=4: mbvc 0 is uncovered
}
