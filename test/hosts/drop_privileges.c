// Moves to a fresh directory and, if started as root, becomes an unprivileged user before working.
// No thread may keep the old identity and no file may appear in the directory.
#include <dirent.h>
#include <grp.h>
#include <stdlib.h>

#include "host.h"

enum { NOBODY = 65534 };

static void* work(void* arg) {
  burn(300);
  return arg;
}

static void check_thread_identities(void) {
  DIR* tasks = opendir("/proc/self/task");
  CHECK(tasks, "opendir: %s", strerror(errno));
  for (struct dirent* task; (task = readdir(tasks));) {
    char text[512];
    unsigned uid = geteuid();
    snprintf(text, sizeof text, "/proc/self/task/%s/status", task->d_name);
    FILE* status = task->d_name[0] == '.' ? NULL : fopen(text, "r");
    if (!status) continue;
    while (fgets(text, sizeof text, status)) sscanf(text, "Uid: %*u %u", &uid);
    fclose(status);
    CHECK(uid == geteuid(), "a thread still runs as user %u", uid);
  }
  closedir(tasks);
}

int main(void) {
  char dir[] = "/tmp/drop_privileges.XXXXXX";
  CHECK(mkdtemp(dir) && chdir(dir) == 0, "mkdtemp or chdir: %s", strerror(errno));
  burn(100);
  if (geteuid() == 0)
    CHECK(chown(dir, NOBODY, NOBODY) == 0 && setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 &&
              setuid(NOBODY) == 0,
          "could not drop privileges: %s", strerror(errno));
  pthread_join(start(work, NULL), NULL);
  CHECK(rmdir(dir) == 0, "rmdir: %s", strerror(errno));
  check_thread_identities();
  puts("ok drop_privileges");
  return 0;
}
