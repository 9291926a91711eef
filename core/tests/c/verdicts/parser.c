/* The boundaries need a well-formed list of nine numbers, which nested loops parse. */
static int skip_spaces(const char *s, int i), parse_number(const char *s, int *i), parse_list(const char *s, int *i);

int is_last_number_large(const char *s) {
    int i = 0;
    return parse_list(s, &i) > 4321; //= mbvc is 3 covered
}
static int skip_spaces(const char *s, int i) {
    while (s[i] == ' ') i++;
    return i;
}
static int parse_number(const char *s, int *i) {
    int value = 0;
    for (*i = skip_spaces(s, *i); s[*i] >= '0' && s[*i] <= '9' && value < 1000; ++*i) value = value * 10 + s[*i] - '0';
    return value;
}
static int parse_list(const char *s, int *i) {
    int count = 0, last = 0;
    for (*i = skip_spaces(s, *i); s[*i] == (count ? ',' : '['); *i = skip_spaces(s, *i)) {
        ++*i;
        last = parse_number(s, i);
        count++;
    }
    return s[*i] == ']' && count == 9 ? last : -1;
}
