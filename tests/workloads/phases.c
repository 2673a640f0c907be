// phases: for each letter a, b or c on standard input, works 0.3 s in that function and answers.
#include "work.h"

OWN_FRAME static void phase_a(void)
{
    spin_for(0.3);
}

OWN_FRAME static void phase_b(void)
{
    spin_for(0.3);
}

OWN_FRAME static void phase_c(void)
{
    spin_for(0.3);
}

int main(void)
{
    for (int letter; (letter = getchar()) != EOF;) {
        if (letter >= 'a' && letter <= 'c')
            (letter == 'a' ? phase_a : letter == 'b' ? phase_b : phase_c)();
        printf("done\n");
        fflush(stdout);
    }
    return 7;
}
