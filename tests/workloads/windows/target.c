// A Windows program for tine.exe to profile. The first argument says what it does.
#include "../work.h"

#include <windows.h>

#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <shellapi.h>
#include <stdatomic.h>
#include <string.h>
#include <tlhelp32.h>

#define MILLISECOND 1000000L // Of spin(), roughly.
#define WORKER(name)                        \
    OWN_FRAME static void name(long rounds) \
    {                                       \
        spin(rounds);                       \
    }
WORKER(sixty)
WORKER(thirty)
WORKER(ten)
WORKER(short_burst)
WORKER(long_burst)
WORKER(leaf)

static int shares(char **arguments)
{
    for (long left = strtol(arguments[0], NULL, 10); left; left--) {
        sixty(60 * MILLISECOND);
        thirty(30 * MILLISECOND);
        ten(10 * MILLISECOND);
    }
    return 0;
}

OWN_FRAME static void nap(DWORD length)
{
    Sleep(length);
}

// Processors differ fourfold. Whatever interrupts a trial makes it seem longer.
static long rounds_in_a_millisecond(void)
{
    LARGE_INTEGER second, start, end;
    QueryPerformanceFrequency(&second);
    LONGLONG shortest = second.QuadPart;
    for (int trial = 0; trial < 10; trial++) {
        QueryPerformanceCounter(&start);
        leaf(MILLISECOND);
        QueryPerformanceCounter(&end);
        shortest = min(shortest, end.QuadPart - start.QuadPart);
    }
    return (long)(MILLISECOND * second.QuadPart / 1000 / shortest);
}

// Bursts that are shorter than a step of the clock, each followed by a sleep, on the CPU given.
static int bursts(char **arguments)
{
    SetProcessAffinityMask(GetCurrentProcess(), (DWORD_PTR)1 << strtol(arguments[0], NULL, 10));
    long millisecond = rounds_in_a_millisecond();
    for (int i = 0; i < 200; i++) {
        short_burst(5 * millisecond);
        long_burst(10 * millisecond);
        nap(13);
    }
    return 0;
}

OWN_FRAME static void descend(int depth)
{
    volatile char room[200] = {0};
    if (depth)
        descend(depth - 1 + room[0]);
    else
        leaf(100 * MILLISECOND);
}

OWN_FRAME static void grow(size_t size)
{
    volatile char *room = alloca(size);
    room[0] = 0;
    leaf(100 * MILLISECOND + room[0]);
}

OWN_FRAME static int compare(const void *left, const void *right)
{
    leaf(100 * MILLISECOND);
    return left != right;
}

OWN_FRAME static DWORD WINAPI in_thread(void *unused)
{
    FARPROC name = GetProcAddress(GetModuleHandleA("kernelbase"), "SetThreadDescription");
    ((HRESULT(WINAPI *)(HANDLE, PCWSTR))(void (*)(void))name)(GetCurrentThread(), L"r\u00e9seau");
    leaf(300 * MILLISECOND);
    return unused != NULL;
}

OWN_FRAME static void WINAPI in_fiber(void *first)
{
    leaf(100 * MILLISECOND);
    SwitchToFiber(first);
}

OWN_FRAME static void use_library(const wchar_t *name, const char *function)
{
    HMODULE library = LoadLibraryW(name);
    printf("%p\n", (void *)library);
    ((void (*)(long))(void (*)(void))GetProcAddress(library, function))(150 * MILLISECOND);
    FreeLibrary(library);
}

static int frames(char **arguments)
{
    (void)arguments;
    descend(3000);
    grow(100000);
    qsort((int[]){1, 2}, 2, sizeof(int), compare);
    WaitForSingleObject(CreateThread(NULL, 0, in_thread, NULL, 0, NULL), INFINITE);
    SwitchToFiber(CreateFiber(0, in_fiber, ConvertThreadToFiber(NULL)));
    use_library(L"one.dll", "in_one");
    use_library(L"two.dll", "in_two");
    return 0;
}

static int parent(char **arguments)
{
    (void)arguments;
    wchar_t path[MAX_PATH], line[] = L"child shares 4";
    PROCESS_INFORMATION child;
    GetModuleFileNameW(NULL, path, MAX_PATH);
    if (!CreateProcessW(path, line, NULL, NULL, FALSE, 0, NULL, NULL,
                        &(STARTUPINFOW){.cb = sizeof(STARTUPINFOW)}, &child))
        return 1;
    leaf(200 * MILLISECOND);
    return (int)WaitForSingleObject(child.hProcess, INFINITE);
}

static void print_wide(const wchar_t *text)
{
    char bytes[4096] = "";
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, sizeof bytes, NULL, NULL);
    printf("[%s]\n", bytes);
}

// Tells all that it was given.
static int echo(char **arguments)
{
    int count;
    wchar_t folder[MAX_PATH], **words = CommandLineToArgvW(GetCommandLineW(), &count);
    for (int i = 1; i < count; i++)
        print_wide(words[i]);
    GetCurrentDirectoryW(MAX_PATH, folder);
    print_wide(folder);
    for (int byte; (byte = getchar()) != EOF;)
        putchar(byte);
    fputs("to standard error\n", stderr);
    return (int)strtol(arguments[0], NULL, 10);
}

static CRITICAL_SECTION section;

OWN_FRAME static DWORD WINAPI contend(void *has_started)
{
    SetEvent(has_started);
    ULONGLONG start = GetTickCount64();
    EnterCriticalSection(&section);
    printf("contend %f\n", (double)(GetTickCount64() - start) / 1000);
    LeaveCriticalSection(&section);
    return 0;
}

static int waits(char **arguments)
{
    (void)arguments;
    HANDLE has_started = CreateEventW(NULL, FALSE, FALSE, NULL);
    InitializeCriticalSection(&section);
    EnterCriticalSection(&section);
    HANDLE other = CreateThread(NULL, 0, contend, has_started, 0, NULL);
    WaitForSingleObject(has_started, INFINITE);
    leaf(400 * MILLISECOND);
    ULONGLONG start = GetTickCount64();
    nap(600);
    printf("nap %f\n", (double)(GetTickCount64() - start) / 1000);
    LeaveCriticalSection(&section);
    return (int)WaitForSingleObject(other, INFINITE);
}

static DWORD WINAPI pulse(void *beats)
{
    for (;; atomic_fetch_add((atomic_long *)beats, 1))
        leaf(MILLISECOND);
    return 0;
}

static BOOL WINAPI on_interrupt(DWORD event)
{
    ExitProcess(40 + event);
}

// Works until its input ends. To each byte it answers whether the working thread still moves.
static int serve(char **arguments)
{
    (void)arguments;
    static atomic_long beats;
    SetConsoleCtrlHandler(on_interrupt, TRUE);
    CreateThread(NULL, 0, pulse, &beats, 0, NULL);
    printf("%lu\n", GetCurrentProcessId());
    for (fflush(stdout); getchar() != EOF; fflush(stdout)) {
        long before = beats;
        for (int i = 0; i < 300 && beats < before + 3; i++)
            Sleep(10);
        puts(beats < before + 3 ? "frozen" : "moving");
    }
    return 7;
}

// Counts the threads of a process for which `change` gives true.
static int change_threads(DWORD pid, bool (*change)(HANDLE thread))
{
    HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    int count = 0;
    for (BOOL has_more = Thread32First(list, &entry); has_more;
         has_more = Thread32Next(list, &entry)) {
        if (entry.th32OwnerProcessID != pid)
            continue;
        HANDLE thread = OpenThread(THREAD_ALL_ACCESS, FALSE, entry.th32ThreadID);
        count += change(thread);
        CloseHandle(thread);
    }
    CloseHandle(list);
    return count;
}

// A suspension has happened for certain once the registers can be read.
static bool stop(HANDLE thread)
{
    SuspendThread(thread);
    return GetThreadContext(thread, &(CONTEXT){.ContextFlags = CONTEXT_CONTROL});
}

static bool release(HANDLE thread)
{
    return ResumeThread(thread);
}

static bool is_suspended(HANDLE thread)
{
    SuspendThread(thread);
    return (LONG)ResumeThread(thread) > 1;
}

// Kills the first process at a moment when it has a thread of the second suspended.
static int ambush(char **arguments)
{
    DWORD collector = strtoul(arguments[0], NULL, 10), target = strtoul(arguments[1], NULL, 10);
    while (change_threads(collector, stop)) {
        if (change_threads(target, is_suspended))
            return !TerminateProcess(OpenProcess(PROCESS_TERMINATE, FALSE, collector), 9);
        change_threads(collector, release);
        Sleep(1);
    }
    return 1;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } modes[] = {{"shares", shares}, {"bursts", bursts}, {"frames", frames}, {"parent", parent},
                 {"echo", echo},     {"waits", waits},   {"serve", serve},   {"ambush", ambush}};
    _setmode(0, _O_BINARY);
    _setmode(1, _O_BINARY);
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            exit(modes[i].run(argv + 2));
    return 2;
}
