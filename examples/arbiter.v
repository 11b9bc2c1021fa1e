// A round-robin arbiter for three clients, each of which keeps asking until it is served.
module arbiter (input clk, rst, input [2:0] req, output [2:0] gnt);
  reg [2:0] after_last;
  wire [2:0] asking = |(req & after_last) ? req & after_last : req;
  assign gnt = asking & -asking;

  always @(posedge clk)
    if (rst) after_last <= 0;
    else if (|gnt) after_last <= ~(gnt | (gnt - 3'd1));
endmodule

module bench;
  reg clk = 0, rst = 1, req0 = 0, req1 = 0, req2 = 0;
  wire gnt0, gnt1, gnt2;
  arbiter shared (clk, rst, {req2, req1, req0}, {gnt2, gnt1, gnt0});

  always #1 clk = !clk;
  always @(posedge clk)
    if (!rst) begin
      if (!req0 || gnt0) req0 <= $random % 3 == 0;
      if (!req1 || gnt1) req1 <= $random % 3 == 0;
      if (!req2 || gnt2) req2 <= $random % 3 == 0;
    end

  initial begin
    $dumpfile("arbiter.vcd");
    $dumpvars(1, clk, rst, req0, req1, req2, gnt0, gnt1, gnt2);
    #4 rst = 0;
    #2000 $finish;
  end
endmodule
