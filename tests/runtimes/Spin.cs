using System.Runtime.CompilerServices;

class Spin
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Leaf(int count)
    {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += i ^ sum;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Middle() => Leaf(2000000) + 1;

    static void Main()
    {
        long sum = 0;
        for (int i = 0; i < 300; i++) sum += Middle();
        System.Console.WriteLine(sum);
    }
}
