import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** What a JVM does by signals: null checks, stack overflows, division by zero and safepoints. */
public class Busy {
  static int descend(int depth) {
    return descend(depth + 1) + 1;
  }

  static long faults() {
    long caught = 0;
    int[][] rows = {{1}, {0}, null};
    for (int round = 0; round < 300_000; round++) {
      try {
        caught += 6 / rows[round % 1000 == 0 ? round % 3 : 0][0];
        if (round % 10_000 == 1) descend(0);
      } catch (NullPointerException | ArithmeticException | StackOverflowError expected) {
        caught += 1000;
      }
    }
    return caught;
  }

  static long garbage() {
    List<String> kept = new ArrayList<>();
    for (int round = 0; round < 3_000_000; round++) {
      if (kept.size() == 50_000) kept.clear();
      kept.add("item " + round);
    }
    return kept.hashCode();
  }

  static long children() throws Exception {
    long sum = 0;
    for (int status = 0; status < 20; status++) sum += new ProcessBuilder("sh", "-c", "exit " + status).start().waitFor();
    return sum;
  }

  public static void main(String[] arguments) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(16);
    List<Callable<Long>> tasks = new ArrayList<>();
    for (int copy = 0; copy < 5; copy++) tasks.addAll(List.of(Busy::faults, Busy::garbage, Busy::children));
    for (Future<Long> result : pool.invokeAll(tasks)) System.out.println(result.get());
    pool.shutdown();

    Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("terminated")));
    new ProcessBuilder("sh", "-c", "kill -TERM " + ProcessHandle.current().pid()).start();
    new CountDownLatch(1).await();
  }
}
