package shop;

/** About carts. */
@Entity
public class Cart<T extends Comparable<T>> {
    private final String name = "é";

    public Cart() {}

    /** About add. */
    @Override
    public <U extends T> void add(U item) {
        new Runnable() { public void run() {} }.run();
    }

    void add(T a, T b) {}

    record Line(int count) {
        Line {}
    }

    enum Mode { SOFT, HARD; boolean stops() { return this == HARD; } }

    interface Store { Cart<?> get(); }

    @interface Audit { String value(); }
}
