public class Spin {
    static long leaf(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += i ^ sum;
        return sum;
    }

    static long middle() {
        return leaf(2000000) + 1;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 400; i++) sum += middle();
        System.out.println(sum);
    }
}
