/* Pointers that are equal, or that point to a named object. */
//= input a is -; &shared
//= input b is -; a; &shared
//= input shared is 0; 1; 2
//= input *a is -; 0; 1; 2
//= input *b is -; 0; 2
//= CONDITION is a == b; a != &shared; b == &shared; *a > 1; *b == 1; *a != *b
//= STATEMENT is *a = 1; *b = 2; shared = 0
int shared;
int f(int *a, int *b)
{
    if (a == b || b == &shared) STATEMENT;
    STATEMENT;
    return CONDITION && CONDITION;
}
