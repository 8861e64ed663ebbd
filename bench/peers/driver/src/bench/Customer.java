package bench;

/** A row of the table "customers", without its key. It mirrors party in Go. */
public final class Customer {
    public static final int COUNT = 100_000;

    public String name;
    public int segment;

    public static Customer of(long id) {
        Customer customer = new Customer();
        customer.name = "customer-" + id;
        customer.segment = (int) (id % 10);
        return customer;
    }
}
