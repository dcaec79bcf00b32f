// Work with many different stacks: compiles this very file, for a number of seconds.

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;

public class Compile {
  public static void main(String[] arguments) throws Exception {
    URI source = Compile.class.getProtectionDomain().getCodeSource().getLocation().toURI();
    Path classes = Files.createTempDirectory("nfr-bench-");
    long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000L;
    while (System.nanoTime() < end) {
      ToolProvider.getSystemJavaCompiler().run(null, null, null, "-d", classes.toString(), Path.of(source).toString());
    }
    Files.delete(classes.resolve("Compile.class"));
    Files.delete(classes);
  }
}
