package bench;

/** The record of the cache workloads. It mirrors tasks.Sale in Go. */
public final class Sale {
    public long id;
    public long customer;
    public int region;
    public String product;
    public int quantity;
    public double price;

    public static Sale of(long id) {
        Sale sale = new Sale();
        sale.id = id;
        sale.customer = id * 7919 % 100_000;
        sale.region = (int) (id % 100);
        sale.product = "product-" + id % 1000;
        sale.quantity = (int) (id % 7);
        sale.price = id % 500 / 4.0;
        return sale;
    }

    public long digest() {
        return id + customer + region + product.hashCode() + quantity + (long) (price * 4);
    }
}
