/* Each test whose name contains "fail" fails, and the others pass. */
#include "unity.h"
#include "mock_bus.h"

void control(int celsius);
void setUp(void) {}
void tearDown(void) {}

static const short words[] = {1, 2}, other_words[] = {1, 3};

void test_expect(void) {
    bus_reset_Expect();
    control(41);
}
void test_fail_missing_call(void) { bus_reset_Expect(); }
void test_fail_extra_call(void) { bus_reset(); }

void test_results_in_order(void) {
    bus_read_ExpectAndReturn(1, NULL, 10);
    bus_read_ExpectAnyArgsAndReturn(20);
    TEST_ASSERT_EQUAL(10, bus_read(1, NULL));
    TEST_ASSERT_EQUAL(20, bus_read(9, NULL));
}

void test_fail_argument(void) {
    bus_read_ExpectAndReturn(1, NULL, 0);
    bus_read(2, NULL);
}

void test_ignore(void) {
    bus_reset_Ignore();
    bus_read_IgnoreAndReturn(1);
    bus_read_IgnoreAndReturn(2);
    bus_reset();
    TEST_ASSERT_EQUAL(1, bus_read(0, NULL));
    TEST_ASSERT_EQUAL(2, bus_read(0, NULL));
    TEST_ASSERT_EQUAL(2, bus_read(0, NULL));
}

void test_fail_after_stop_ignore(void) {
    bus_reset_Ignore();
    bus_reset_StopIgnore();
    bus_reset();
}

void test_return_through_pointer(void) {
    unsigned char source[] = {5, 6}, data[2] = {0};
    bus_read_ExpectAndReturn(1, NULL, 0);
    bus_read_IgnoreArg_data();
    bus_read_ReturnThruPtr_data(source);
    bus_read_ExpectAnyArgsAndReturn(0);
    bus_read_ReturnArrayThruPtr_data(source, 2);
    bus_read(1, data);
    TEST_ASSERT_TRUE(data[0] == 5 && data[1] == 0);
    bus_read(1, data);
    TEST_ASSERT_EQUAL(6, data[1]);
}

void test_pointees(void) {
    char label[] = "fan";
    bus_write_Expect(words, "fan");
    bus_write_ExpectWithArray(words, 1, "fan", 1);
    bus_write(other_words, label);
    bus_write(other_words, label);
}

void test_fail_array(void) {
    bus_write_ExpectWithArray(words, 2, "fan");
    bus_write(other_words, "fan");
}

void test_fail_string(void) {
    bus_write_Expect(words, "fan");
    bus_write(words, "fat");
}

void test_struct_and_float(void) {
    static const frame_t request = {'r', 2}, response = {'a', 3};
    bus_exchange_ExpectAndReturn(request, 100.0f, response);
    TEST_ASSERT_EQUAL(3, bus_exchange(request, 100.0005f).length);
}

static int read_fake(int address, unsigned char *data, int call_count) { return address + call_count; }

void test_callbacks(void) {
    bus_read_Stub(read_fake);
    TEST_ASSERT_EQUAL(5, bus_read(5, NULL));
    TEST_ASSERT_EQUAL(6, bus_read(5, NULL));
    TEST_ASSERT_EQUAL(2, bus_read_CallCount());
}

void test_fail_callback_checks_arguments(void) {
    bus_read_AddCallback(read_fake);
    bus_read_ExpectAndReturn(1, NULL, 0);
    bus_read(2, NULL);
}

void test_any_order(void) {
    bus_reset_Expect();
    bus_attach_Expect(NULL, control);
    bus_attach(NULL, control, 1, 2);
    bus_reset();
}
