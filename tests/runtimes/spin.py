def leaf(count):
    return sum(i * i for i in range(count))


def middle():
    return leaf(200000) + 1


def main():
    for _ in range(30):
        middle()


main()
