// A FIFO of four words with a valid/ready handshake on each side, between a random producer and consumer.
module fifo (
    input clk, rst,
    input in_valid, output in_ready, input [7:0] in_data,
    output out_valid, input out_ready, output [7:0] out_data
);
  reg [7:0] words[0:3];
  reg [2:0] head, tail;
  assign in_ready = (head ^ tail) != 3'b100;
  assign out_valid = head != tail;
  assign out_data = words[head[1:0]];

  always @(posedge clk)
    if (rst) {head, tail} <= 0;
    else begin
      if (in_valid && in_ready) begin
        words[tail[1:0]] <= in_data;
        tail <= tail + 1;
      end
      if (out_valid && out_ready) head <= head + 1;
    end
endmodule

module bench;
  reg clk = 0, rst = 1, in_valid = 0, out_ready = 0;
  reg [7:0] in_data = 0;
  wire in_ready, out_valid;
  wire [7:0] out_data;
  fifo queue (clk, rst, in_valid, in_ready, in_data, out_valid, out_ready, out_data);

  always #1 clk = !clk;
  always @(posedge clk)
    if (!rst) begin
      if (!in_valid || in_ready) {in_valid, in_data} <= $random;
      out_ready <= $random;
    end

  initial begin
    $dumpfile("fifo.vcd");
    $dumpvars(1, clk, rst, in_valid, in_ready, out_valid, out_ready);
    #4 rst = 0;
    #4000 $finish;
  end
endmodule
