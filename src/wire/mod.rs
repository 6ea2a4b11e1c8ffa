//! I2C, UART, SPI and WS2812: to edges and back.
