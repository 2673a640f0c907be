// Stands for ssh.exe under Wine, whose pipes cannot reach a Linux program. It passes its arguments,
// and then its input and output, to the test at 127.0.0.1:$SSH_BRIDGE, which runs the real ssh.
#include <stdlib.h>
#include <string.h>
#include <winsock2.h>

static SOCKET bridge;

static DWORD WINAPI send_input(void *unused)
{
    static char bytes[1 << 16];
    for (DWORD size; ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &size, unused);)
        send(bridge, bytes, (int)size, 0);
    return (DWORD)shutdown(bridge, SD_SEND);
}

int main(int argc, char **argv)
{
    static char bytes[1 << 16];
    WSAStartup(MAKEWORD(2, 2), &(WSADATA){0});
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((u_short)atoi(getenv("SSH_BRIDGE"))),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    bridge = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(bridge, (struct sockaddr *)&address, sizeof address) != 0)
        return 255;
    for (int i = 1; i < argc; i++)
        send(bridge, argv[i], (int)strlen(argv[i]) + 1, 0);
    send(bridge, "\n", 1, 0);
    CreateThread(NULL, 0, send_input, NULL, 0, NULL);
    for (int size; (size = recv(bridge, bytes, sizeof bytes, 0)) > 0;)
        WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), bytes, (DWORD)size, &(DWORD){0}, NULL);
    return 0;
}
