// Serve SECONDS: threads that do the same few things again and again, as a server's do.

import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;

public class Serve {
  static int request(Random random) {
    var counts = new TreeMap<String, Integer>();
    String text = random.ints(200, 0, 5000).mapToObj(x -> String.format("item-%x", x)).collect(Collectors.joining(","));
    for (String word : text.split(",")) counts.merge(word.replaceAll("[aeiou]+", "_"), 1, Integer::sum);
    return counts.size();
  }

  public static void main(String[] arguments) {
    long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000;
    for (int number = 0; number < 4; number++) {
      var random = new Random(number);
      new Thread(() -> { while (System.nanoTime() < end) request(random); }).start();
    }
  }
}
