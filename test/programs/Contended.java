import java.io.FileOutputStream;

// One thread waits for a monitor that the main thread holds, and three writes go to a file.
public class Contended {
  static class Gate {}

  static final Gate GATE = new Gate();

  static void enter() {
    synchronized (GATE) {
      GATE.notifyAll();
    }
  }

  public static void main(String[] arguments) throws Exception {
    Thread waiter = new Thread(Contended::enter, "waiter");
    synchronized (GATE) {
      waiter.start();
      while (waiter.getState() != Thread.State.BLOCKED) Thread.sleep(1);
      Thread.sleep(100);
    }
    waiter.join();
    try (FileOutputStream out = new FileOutputStream(arguments[0])) {
      for (int i = 0; i < 3; i++) out.write(new byte[1000]);
    }
  }
}
