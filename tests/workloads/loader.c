// loader ROUNDS SECONDS LIBRARY...: loads, runs and unloads each in turn, at the same address.
#include "work.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    double used[16] = {0};
    void *first_address = NULL;
    int reused = 1;
    for (int round = 0; round < (int)argument(argc, argv, 1, 1); round++) {
        for (int i = 3; i < argc; i++) {
            void *library = dlopen(argv[i], RTLD_NOW);
            void *symbol = library ? dlsym(library, "run") : NULL;
            if (!symbol)
                return 1;
            first_address = first_address ? first_address : symbol;
            reused &= symbol == first_address;
            used[i] += ((double (*)(double))symbol)(argument(argc, argv, 2, 0.1) * (i - 2));
            dlclose(library);
        }
    }
    printf("first %f\nsecond %f\nreused %d\n", used[3], used[4], reused);
    return 0;
}
