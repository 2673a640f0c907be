// Spends three times as long in heavy() as in light(). Run it with -XX:-Inline.
public class Hot {
    static long heavy(long x, int count) {
        for (int i = 0; i < count; i++)
            x = (x * 31 + i) % 1000003;
        return x;
    }

    static long light(long x, int count) {
        for (int i = 0; i < count; i++)
            x = (x * 31 + i) % 1000003;
        return x;
    }

    public static void main(String[] arguments) {
        long x = 1;
        for (int round = Integer.parseInt(arguments[0]); round > 0; round--)
            x = light(heavy(x, 3000), 1000);
        System.exit(x < 0 ? 1 : 0);
    }
}
