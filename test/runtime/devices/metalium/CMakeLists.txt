tilewright_unit_test(metalium-test DeviceTest.cpp)
