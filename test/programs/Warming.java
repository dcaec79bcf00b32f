// Warming SECONDS: gives the compilers much to do for so long, says so, and then idles until its input ends.

import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

public class Warming {
  public static void main(String[] arguments) throws Exception {
    long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
    while (System.nanoTime() < end) {
      var counts = new TreeMap<String, Integer>();
      String text = IntStream.range(0, 300).mapToObj(x -> String.format("%x item", x)).collect(Collectors.joining(","));
      for (String word : text.split(",\\s*")) counts.merge(word.replaceAll("[aeiou]+", "_"), 1, Integer::sum);
      Thread.sleep(2);
    }
    System.out.println("calm");
    System.in.read();
  }
}
