// Prints its pid. Then it takes each line of its input as its title, works for a moment and answers.

#include <string.h>
#include <unistd.h>

#include "spin.h"

FRAME void serve(void) { spin(0.05); }

int main(int count, char** arguments) {
  const size_t room = (size_t)(arguments[count - 1] - arguments[0]) + strlen(arguments[count - 1]);
  printf("%d\n", getpid());
  for (char line[64]; fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL; puts("done")) {
    const size_t length = strcspn(line, "\n");
    memset(arguments[0], 0, room);
    memcpy(arguments[0], line, length < room ? length : room);
    serve();
  }
  return 0;
}
