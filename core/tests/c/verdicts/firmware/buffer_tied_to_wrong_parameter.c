/* `font_height` is not the length of `text`, so `column >= 21` can be true. */
#include <stdint.h>
void draw_glyph(char c, unsigned column, unsigned height);
int draw_text(const char *text, uint8_t font_height)
{
    unsigned column = 0;
    if (font_height != 8 && font_height != 16) //= true is covered, covered; false is covered, covered
        return -1;
    while (*text) { //= true is covered; false is covered
        if (column >= 21) //= true is covered; false is covered
            return -2;
        draw_glyph(*text++, column++, font_height);
    }
    return 0;
}
